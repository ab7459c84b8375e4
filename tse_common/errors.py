"""The one exception that users see."""


class TseError(Exception):
    """A failure whose message is a sentence that names the cause and the way out."""
