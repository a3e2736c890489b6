"""Run a command, and write to a file how long one Python call inside it took.

python benchmarks/timed_call.py FILE risk.training:train kg-train crgnn
"""

import sys
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def main() -> None:
    _, output, target, *sys.argv = sys.argv
    module, _, path = target.partition(":")
    holder, _, name = path.rpartition(".")
    owner = resolve_name(f"{module}:{holder}")
    call = getattr(owner, name)

    def timed(*arguments: Any, **options: Any) -> Any:
        began = time.perf_counter()
        result = call(*arguments, **options)
        Path(output).write_text(str(time.perf_counter() - began))
        return result

    setattr(owner, name, timed)
    resolve_name({"kg": "ui.cli.main:main", "kg-train": "ui.cli.train:main"}[sys.argv[0]])()


if __name__ == "__main__":
    main()
