"""Runs calls of modules, and gives up the modules that keep running away."""

from collections import Counter

from archive_scanners.mediawiki.expansion.frames import Budget, Frame, OverBudget
from archive_scanners.mediawiki.expansion.lua.jobs import Job
from archive_scanners.mediawiki.expansion.lua.runtime import CALL_UNITS, Runtime
from archive_scanners.mediawiki.expansion.wiki import NO_PAGE, Title, Wiki

#: The runaways in one split after which a function is given up, and a whole module.
FUNCTION_RUNAWAYS, MODULE_RUNAWAYS = 3, 10
#: A call that is running when its page's budget ends is to blame if it took this much itself.
BLAMED_UNITS = CALL_UNITS // 3

_CAUSES = {
    "time": "too much work",
    "memory": "too much memory",
    "depth": "nested too deeply",
    "output": "too much text",
}


class ScriptError(Exception):
    """A call failed. The argument is the cause."""


class Scripts:
    def __init__(self, wiki: Wiki, budget: Budget) -> None:
        self._wiki, self._budget = wiki, budget
        self._runtime = Runtime(wiki, budget)
        self._runaways: Counter[tuple[int, str | None]] = Counter()

    @property
    def runaways(self) -> int:
        """Grows with each runaway of the split, after which a call may give something else."""
        return self._runaways.total()

    def start_split(self) -> None:
        self._runaways.clear()

    def invoke(self, module: Title, function: str, frame: Frame) -> str:
        """`frame` has the arguments of the #invoke, and its parent those of the caller."""
        # What runs on no page is kept from split to split, so it must neither heed nor move a split's counts.
        runaways = Counter() if self._wiki.page is NO_PAGE else self._runaways
        counted = (module.key, function), (module.key, None)
        if runaways and (
            runaways[counted[0]] >= FUNCTION_RUNAWAYS or runaways[counted[1]] >= MODULE_RUNAWAYS
        ):
            raise ScriptError("given up, since it keeps running away")
        if self._runtime.is_spoilt and not self._runtime.jobs:
            self._runtime.release()
            self._runtime = Runtime(self._wiki, self._budget)
        job, left = Job(frame), self._budget.left
        try:
            outcome, text = self._runtime.invoke(module, function, job)
        except OverBudget:
            if left - self._budget.left - job.argument_units >= BLAMED_UNITS:
                runaways.update(counted)
            raise
        if outcome == "done":
            return text
        if outcome != "error":
            runaways.update(counted)
        raise ScriptError(_CAUSES.get(outcome, text))
