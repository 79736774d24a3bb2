"""The server: HTTP, then the service, then the store."""
