"""The two levels at which Salesforce says no."""


class JobRefused(Exception):
    """Nothing was saved. The text is `Code : message`."""


class RowRefused(Exception):
    """One row was not saved. The text is its `sf__Error`."""

    def __init__(self, code, message, *fields):
        super().__init__(f"{code}:{message}:{' '.join(fields)} --")
