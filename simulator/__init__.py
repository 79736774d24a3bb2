"""Environments, metrics and replay: the only code that knows true means."""
