"""The Python client for banditd."""
