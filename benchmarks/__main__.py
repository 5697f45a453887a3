"""Run benchmark suites and print their results as Markdown."""

import argparse
import logging
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    accuracy,
    crawl,
    duplicates,
    growth,
    machine,
    main_text,
    orderings,
    projection,
    ranking,
    results,
    scale,
    search,
    search_cost,
    search_scale,
    serve,
    soak,
    speed,
    sql_tables,
    templates,
    view_files,
    web,
)
from benchmarks.errors import BenchmarkError
from benchmarks.workspace import ROOT, Workspace

log = logging.getLogger(__name__)

SUITES: dict[str, Callable[[Workspace], str]] = {
    "speed": speed.run,
    "templates": templates.run,
    "views": view_files.run,
    "sql-tables": sql_tables.run,
    "accuracy": accuracy.run,
    "web": web.run,
    "main-text": main_text.run,
    "duplicates": duplicates.run,
    "ranking": ranking.run,
    "orderings": orderings.run,
    "search": search.run,
    "search-cost": search_cost.run,
    "crawl": crawl.run,
    "serve": serve.run,
    "scale": scale.run,
    "english-wikipedia": projection.run,
    "growth": growth.run,
    "postings": scale.run_postings,
    "duplicate-groups": duplicates.run_groups,
    "search-cost-large": search_cost.run_large,
    "search-scale": search_scale.run,
    "soak": soak.run,
}
#: Of the suites on the page of figures, these run only when named: `scale` is long, and the other needs it.
LONG_SUITES = ("scale", "english-wikipedia")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of: {', '.join(SUITES)} (default: short ones)")
    add("--data", type=Path, default=ROOT.parent / "shared", help="the real data (default: ../shared)")
    add("--work", type=Path, default=ROOT / "benchmarks/.work", help="generated inputs and scratch files")
    add("--runs", type=int, default=3, help="how often each command runs; the best counts (default: 3)")
    add("--write", action="store_true", help="put each result into its block of docs/benchmarks.md")
    add("--site", type=Path, help="a Sphinx manual's HTML folder, to judge search by its index")
    add(
        "--size",
        type=float,
        default=1,
        help="for scale, postings and search-scale, the share of English Wikipedia (default: 1)",
    )
    add(
        "--steps",
        nargs="+",
        default=(),
        choices=scale.STEPS,
        metavar="STEP",
        help=f"for scale, run only these and keep their output: {', '.join(scale.STEPS)}",
    )
    add("--nights", type=int, default=soak.NIGHTS, help="for soak, how many (default: %(default)s)")
    add("--seed", type=int, default=0, help="for soak, what chooses the changes and faults (default: 0)")
    arguments = parser.parse_args()
    if not 0.001 <= arguments.size <= 10:
        parser.error("--size must lie between 0.001 and 10")
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"no suite is called {unknown[0]}; choose from: {', '.join(SUITES)}")
    for name in ("runs", "nights"):
        if getattr(arguments, name) < 1:
            parser.error(f"--{name} must be at least 1")
    if arguments.steps and (arguments.write or "english-wikipedia" in arguments.suites):
        parser.error("the page and the projection need every step of scale; leave out --steps")
    on_page = results.suites_on(results.PAGE)
    if arguments.write and (absent := [name for name in arguments.suites if name not in on_page]):
        parser.error(f"docs/benchmarks.md has no block for {absent[0]}; run that suite without --write")
    arguments.suites = arguments.suites or [n for n in SUITES if n in on_page and n not in LONG_SUITES]
    return arguments


def chosen_suites(options: argparse.Namespace) -> dict[str, Callable[[Workspace], str]]:
    suites = SUITES | {
        "search": partial(search.run, site=options.site),
        "scale": partial(scale.run, size=options.size, steps=options.steps),
        "postings": partial(scale.run_postings, size=options.size),
        "search-scale": partial(search_scale.run, size=options.size),
        "soak": partial(soak.run, nights=options.nights, seed=options.seed),
    }
    return {name: suites[name] for name in options.suites}


def run_suites(
    suites: dict[str, Callable[[Workspace], str]], workspace: Workspace, size: float, page: Path | None
) -> list[str]:
    """Each result is kept, and written to `page`, as soon as it is there. Returns the suites that failed."""
    workspace.work.mkdir(parents=True, exist_ok=True)
    hardware, failed = machine.describe(workspace.runs), []
    log.info("%s\nThe load average is %.1f.", hardware, os.getloadavg()[0])
    for name, suite in suites.items():
        start = time.perf_counter()
        try:
            result = results.Result(suite(workspace), hardware, size)
        except Exception as error:
            log.error(
                "error in %s: %s", name, error, exc_info=not isinstance(error, BenchmarkError | OSError)
            )
            failed.append(name)
            continue
        print(f"### {name.capitalize()}\n\n{result.text}\n", flush=True)
        results.save(workspace, name, result)
        if page:
            results.write(page, name, result)
        log.info("%s took %.0f s", name, time.perf_counter() - start)
    if page and (old := [n for n in results.suites_on(page) if not results.load(workspace, n, hardware)]):
        log.warning("These blocks of the page are not yet from this machine: %s", " ".join(old))
    return failed


def main() -> None:
    options = parse_arguments()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    workspace = Workspace(options.data.resolve(), options.work.resolve(), options.runs)
    page = results.PAGE if options.write else None
    try:
        if failed := run_suites(chosen_suites(options), workspace, options.size, page):
            sys.exit(f"error: these suites failed: {' '.join(failed)}")
    except OSError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
