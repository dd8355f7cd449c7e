"""What the org looks like: objects and fields, read from saved describes."""
