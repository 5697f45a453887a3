"""Compiles the scanners' kernels before any worker needs them."""

from importlib import import_module

from archive_indexer.progress import Progress

KERNEL_MODULES = ("archive_scanners.mediawiki.scan",)


def prepare_kernels(progress: Progress) -> None:
    from archive_scanners.native import compile_missing, missing_kernels

    for module in KERNEL_MODULES:
        import_module(module)
    if missing_kernels():
        with progress.stage("Compiling the scanner, once per installation"):
            compile_missing()
