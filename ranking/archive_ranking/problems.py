"""Write the table `problems`."""

import json
from collections.abc import Sequence
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.schema import new_part


def write_problems(db: Database, problems: Sequence[tuple[str, int | None, str]], out: Path) -> None:
    """Each problem is a file, a byte offset in it or None for all of it, and a reason."""
    db.run("problems", rows=json.dumps(problems), path=new_part(out, "problems"))
