"""The error that ends a command with exit code 2."""


class Stop(Exception):
    """The work cannot go on. The message names the cause and the fix; `rule` is an id for `mapc explain`."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(rule, message)
        self.rule = rule
        self.message = message

    def __str__(self) -> str:
        return self.message
