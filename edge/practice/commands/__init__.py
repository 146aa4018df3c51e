"""The programs that the phone's shell can run, answering as Android's do."""
