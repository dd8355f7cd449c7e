"""Reads specs and `mapc.yaml`, keeping the place of every value."""
