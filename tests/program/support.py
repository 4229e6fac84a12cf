"""What every test of the built program uses."""
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
IBWEAVE = os.environ.get("IBWEAVE", str(ROOT / "build/ibweave"))
SHARED = Path(os.environ.get("IBWEAVE_SHARED", ROOT.parent / "shared"))
os.environ["PATH"] += ":/usr/sbin"  # the stock programs, for a user other than root


def shared(name: str) -> Path:
    """A path under the folder of real data and outside judges, without which the test skips."""
    if not SHARED.is_dir():
        raise unittest.SkipTest(f"{SHARED} is absent")
    return SHARED / name


def run(*command: object, status: int | None = 0, timeout: float = 60, errors: str = "replace",
        **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program, and fails unless it ends with `status` (None for any)."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors=errors, timeout=timeout, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{command} ended with {done.returncode}, not {status}:\n"
                             f"{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def ibweave(*words: object, **options: Any) -> "subprocess.CompletedProcess[str]":
    return run(IBWEAVE, *words, **options)


def ibweave_json(*words: object, **options: Any) -> Any:
    return json.loads(ibweave(*words, "--json", **options).stdout)


def coloured(text: str) -> str:
    """Each word marked as `grep --color=always` marks a match."""
    return re.sub(r"\w+", "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", text)


def wait_for(condition: Callable[[], Any], what: str, seconds: float = 20) -> Any:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


class TestCase(unittest.TestCase):
    """Has a scratch folder, and ends the processes that it starts."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="ibweave")))

    def write(self, name: str, text: str | bytes) -> Path:
        path = self.folder / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, *command: object, **options: Any) -> "subprocess.Popen[Any]":
        process = self.enterContext(subprocess.Popen([str(word) for word in command], **options))
        self.addCleanup(process.kill)
        return process
