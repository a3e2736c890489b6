"""How to start ``kg`` or ``kg-train`` in another process, with this Python."""

import sys

_MODULES = {"kg": "ui.cli.main", "kg-train": "ui.cli.train"}


def command_line(program: str, *arguments: str) -> list[str]:
    # -P keeps a folder named ui or kg in the working directory from standing in for ours.
    start = f"from {_MODULES[program]} import main; main()"
    return [sys.executable, "-P", "-X", "utf8", "-c", start, *arguments]
