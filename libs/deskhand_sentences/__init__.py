"""What the runtime says to people. Each sentence has a code, so that a client can say it in another language."""
