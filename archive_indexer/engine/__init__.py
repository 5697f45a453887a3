"""Cached work: tasks in worker processes, and steps in a database. It knows nothing of archives."""

#: Set by the command. Otherwise the process is a caller's, and may hold anything.
is_own_process = False
