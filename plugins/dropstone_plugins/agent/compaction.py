"""The compaction plugin."""
