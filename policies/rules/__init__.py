"""One policy to a file. The registry finds every file here."""
