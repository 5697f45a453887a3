"""Run benchmark suites and print their results as Markdown."""

import argparse
import logging
import sys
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

SUITES: dict[str, Callable[[Workspace], str]] = {
    "speed": speed.run,
    "templates": templates.run,
    "views": view_files.run,
    "sql-tables": sql_tables.run,
    "accuracy": accuracy.run,
    "web": web.run,
    "main-text": main_text.run,
    "duplicates": duplicates.run,
    "orderings": orderings.run,
    "search": search.run,
    "search-cost": search_cost.run,
    "crawl": crawl.run,
    "growth": growth.run,
    "scale": scale.run,
    "postings": scale.run_postings,
    "search-scale": search_scale.run,
    "serve": serve.run,
    "soak": soak.run,
}
#: These take from minutes to most of an hour, so they run only when named.
LONG_SUITES = ("growth", "scale", "postings", "search-scale", "serve", "soak")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of: {', '.join(SUITES)} (default: all short ones)")
    add("--data", type=Path, default=ROOT.parent / "shared", help="the real data (default: ../shared)")
    add("--work", type=Path, default=ROOT / "benchmarks/.work", help="generated inputs and scratch files")
    add("--runs", type=int, default=3, help="how often each command runs; the best counts (default: 3)")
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
    return arguments


def run_suites(names: list[str], workspace: Workspace, options: argparse.Namespace) -> None:
    site, size = options.site, options.size
    suites = SUITES | {
        "search": partial(search.run, site=site),
        "scale": partial(scale.run, size=size, steps=options.steps),
        "postings": partial(scale.run_postings, size=size),
        "search-scale": partial(search_scale.run, size=size),
        "soak": partial(soak.run, nights=options.nights, seed=options.seed),
    }
    workspace.work.mkdir(parents=True, exist_ok=True)
    hardware = machine.describe()
    for name in names:
        print(f"### {name.capitalize()}\n\n{suites[name](workspace)}\n", flush=True)
    print(hardware)


def main() -> None:
    arguments = parse_arguments()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    workspace = Workspace(arguments.data.resolve(), arguments.work.resolve(), arguments.runs)
    try:
        names = arguments.suites or [name for name in SUITES if name not in LONG_SUITES]
        run_suites(names, workspace, arguments)
    except (BenchmarkError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
