"""The problems that are played: given means, reward tables and users' files."""
