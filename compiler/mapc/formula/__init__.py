"""The formula language: its tree, parser, printer and functions."""
