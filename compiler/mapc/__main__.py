"""Lets `python -m mapc` stand for `mapc`."""

from mapc.cli import main

main()
