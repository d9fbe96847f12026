"""Permissions, trust, the sandbox and checkpoints."""
