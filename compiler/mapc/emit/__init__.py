"""Turns plans into files, in memory. Nothing here sees a spec or touches the disk."""
