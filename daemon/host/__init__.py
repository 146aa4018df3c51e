"""Models on other machines: the `sideclaw host` relay, the ChatModel that reaches it, and the guard on what leaves."""
