"""One fork server for the scans that tests run in this process. Its imports cost more than a small scan."""

import os
import sys

from archive_indexer.engine.pool import Pool, Workers


class _BorrowingPool(Pool):
    """Its workers are its own, and a run that fails still ends their server."""

    def close(self):
        self.workers.dismiss_idle()


class SharedServer:
    def __init__(self):
        self._workers, self._inherited = Workers(), None

    def pool(self, size):
        """The server is replaced once a new one would inherit something else."""
        inherited = os.environ | {"PYTEST_CURRENT_TEST": ""}, os.getcwd(), list(sys.path)
        if inherited != self._inherited:
            self.close()
        self._inherited, pool = inherited, _BorrowingPool(size)
        pool.workers = self._workers
        return pool

    def close(self):
        self._workers.close()
