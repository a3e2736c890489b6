"""Our programs' processes: how to start one with this Python, and what each keeps quiet."""

import logging
import sys
import warnings

_MODULES = {"kg": "ui.cli.main", "kg-train": "ui.cli.train"}


def command_line(program: str, *arguments: str) -> list[str]:
    # -P keeps a folder named ui or kg in the working directory from standing in for ours.
    start = f"from {_MODULES[program]} import main; main()"
    return [sys.executable, "-P", "-X", "utf8", "-c", start, *arguments]


def hush_libraries() -> None:
    # The driver logs each retry; the error that follows says it once.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    # PyG calls it on import, and a user can do nothing about that.
    warnings.filterwarnings("ignore", r"`torch\.jit\.script` is deprecated")
