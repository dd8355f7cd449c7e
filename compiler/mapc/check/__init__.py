"""Checks specs against a snapshot, and turns them into plans."""
