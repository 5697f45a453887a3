"""Why a run stopped. Each kind carries the exit code that the command line gives it."""


class IndexerError(Exception):
    """A failure with a message fit for the user: the file, the cause and the remedy."""

    exit_code = 1


class CheckFailed(IndexerError):
    """An integrity or safety check did not pass."""


class PageNotFound(IndexerError):
    """No page has the title or URL asked for."""


class UsageError(IndexerError):
    """An option, profile or query is wrong."""

    exit_code = 2


class InputError(IndexerError):
    """An input or index is missing, unrecognised, damaged or holds nothing usable."""

    exit_code = 3


class IndexBusy(IndexerError):
    """Another run holds the index."""

    exit_code = 4


class OutOfResources(IndexerError):
    """The disk or the memory is full, or workers keep dying."""

    exit_code = 5


class DiskFull(OutOfResources):
    """`missing` is the number of bytes that are lacking, where that is known."""

    def __init__(self, message: str, missing: float = 0) -> None:
        super().__init__(message)
        self.missing = missing


class CategoryWarning(UserWarning):
    """A category that was asked for gives no page. The call goes on."""


def require_positive(**values: int | None) -> None:
    """Each keyword is named as its flag."""
    for name, value in values.items():
        if value is not None and value < 1:
            raise UsageError(f"--{name.replace('_', '-')} must be at least 1, not {value}.")
