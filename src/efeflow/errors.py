"""The one exception that efeflow raises for a user's mistake."""


class InputError(ValueError):
    """A model, table, setting or argument is wrong; the message says where and why."""
