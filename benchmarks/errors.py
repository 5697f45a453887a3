"""The failure that the benchmarks report without a traceback."""


class BenchmarkError(Exception):
    """A figure cannot be taken. The message gives the cause and, where there is one, the remedy."""
