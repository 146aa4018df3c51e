"""The vision profiles that come with sideclaw, and their prompts."""
