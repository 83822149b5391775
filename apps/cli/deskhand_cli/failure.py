"""An error that is shown as one message, with no traceback."""


class Failure(Exception):
    pass
