"""Shows users' text so that two values which differ also look different."""


def visible(text: str) -> str:
    """One line, with escapes for the characters that print as nothing, as a space or as a terminal's commands."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
