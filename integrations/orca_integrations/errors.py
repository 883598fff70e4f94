"""The project's exceptions. Their messages are written for users: cause first, then remedy."""


class InputError(Exception):
    """A file or folder cannot be used. The command line exits with status 1."""


class UsageError(ValueError):
    """The options given cannot work. The command line exits with status 2."""


class NoDetectionsError(InputError):
    """A valid PAMGuard file holds other things than detections. In a folder it is passed over."""
