"""What Windows does differently: starting, ending and slowing a process, and keeping a file private.

Windows has no signals to send. A process is asked to end by a Ctrl+C in its console, so it needs a console of
its own. Only a process that shares that console can press the keys, so a short-lived one is started for that.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import psutil

IS_WINDOWS = os.name == "nt"
#: The ``creationflags`` of a process that :func:`interrupt` can reach. Its console is hidden.
OWN_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)

#: A process inherits deafness to Ctrl+C, which a notebook's kernel has.
_START_LISTENING = """
import ctypes, subprocess, sys
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
print(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid)
"""
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
if kernel.AttachConsole(int(sys.argv[1])):
    kernel.SetConsoleCtrlHandler(None, True)
    kernel.GenerateConsoleCtrlEvent(0, 0)
"""
#: Whoever owns the file, in any language of Windows.
_OWNER = "*S-1-3-4"


def start_apart(command: Sequence[str], folder: Path, log: Path) -> psutil.Process:
    """Start a program that outlives this process and its terminal, and that writes to ``log``."""
    with log.open("wb") as output:
        if not IS_WINDOWS:
            return psutil.Popen(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        with subprocess.Popen(
            [sys.executable, "-I", "-c", _START_LISTENING, *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            creationflags=OWN_CONSOLE,
        ) as starter:
            assert starter.stdout
            return psutil.Process(int(starter.stdout.readline()))


def interrupt(pid: int, how: signal.Signals) -> None:
    """Ask a process to end, where there are signals by ``how``. It must have an ``OWN_CONSOLE``."""
    if IS_WINDOWS:
        subprocess.run([sys.executable, "-I", "-c", _PRESS_CTRL_C, str(pid)], creationflags=OWN_CONSOLE)
    else:
        psutil.Process(pid).send_signal(how)


def give_way() -> None:
    """Let other processes have the cores before this one."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


def create_private(path: Path) -> None:
    """An empty file that only its owner can read."""
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    if IS_WINDOWS:
        only_the_owner = ["icacls", str(path), "/inheritance:r", "/grant:r", f"{_OWNER}:F"]
        subprocess.run(only_the_owner, capture_output=True, check=True)
