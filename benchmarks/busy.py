"""`kg-train` on a quiet machine, and then beside programs that each keep a core busy.

python benchmarks/busy.py --home FOLDER [--programs 2] [MODEL]

The workspace must be loaded, and gains two runs.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import kg
from ui.programs import command_line


def training_seconds(model: str, programs: int) -> float:
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(programs)]
    began = time.perf_counter()
    try:
        subprocess.run(command_line("kg-train", model), check=True, capture_output=True)
        return time.perf_counter() - began
    finally:
        for program in busy:
            program.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="auto")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--programs", type=int, default=2)
    options = parser.parse_args()
    os.environ["KG_HOME"] = str(options.home.absolute())
    with kg.connect() as graph:
        graph.history()
    quiet, busy = (training_seconds(options.model, programs) for programs in (0, options.programs))
    print("| Quiet, s | Busy, s | Ratio |\n|--:|--:|--:|")
    print(f"| {quiet:.1f} | {busy:.1f} | {busy / quiet:.1f} |")


if __name__ == "__main__":
    main()
