"""What the examples of some rules need besides their text files: by id, a function of the project and monkeypatch."""

SETUPS = {}
