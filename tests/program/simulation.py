"""A running `ibweave sim`, for the tests and the benchmarks.

    fabric = self.enterContext(simulation("fattree3:4", "--sm"))
    fabric.run("ibping", "-c1", "3", host="node00002")
"""
import contextlib
import os
import re
import subprocess
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import IBWEAVE, run, wait_for

# Hands its environment over, and holds the simulation open until its input ends.
HOLDER = r"env -0; printf '\0'; exec cat >/dev/null"
FIELD = re.compile(r"(?m)^\s*(\w[^.:\n]*)(?::\.*|\.+)(.*)$")


def current_rdma_core() -> Path:
    """Where scripts/install-packages puts a release that is newer than Debian's."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    prefix = Path(cache) / "ibweave/rdma-core-65"
    if not prefix.is_dir() and not os.environ.get("CI"):
        raise unittest.SkipTest(f"{prefix} is absent; installing it takes micromamba")
    return prefix


@dataclass
class Simulation:
    """A program is on the fabric when it runs with `env`. `host` is its SIM_HOST."""
    process: "subprocess.Popen[bytes]"
    env: dict[str, str]
    stack: contextlib.ExitStack

    @property
    def folder(self) -> Path:
        """The simulation's own, and removed with it."""
        return Path(self.env["IBWEAVE_SIM"])

    def env_on(self, host: str | None) -> dict[str, str]:
        return self.env | {"SIM_HOST": host} if host else self.env

    def run(self, *command: object, host: str | None = None,
            **options: Any) -> "subprocess.CompletedProcess[str]":
        """As support.run."""
        return run(*command, env=self.env_on(host), **options)

    def ibweave(self, *words: object, **options: Any) -> "subprocess.CompletedProcess[str]":
        return self.run(IBWEAVE, *words, **options)

    def fields(self, *command: object, **options: Any) -> dict[str, str]:
        """The lines "Name:....value" or "name....value" that a stock program prints."""
        return dict(FIELD.findall(self.run(*command, **options).stdout))

    def lids(self) -> dict[str, int]:
        """By the first word of each node's description."""
        ports = self.run("ibnetdiscover", "-p").stdout
        return {name: int(lid) for lid, name in re.findall(r"(?m)^\w+ +(\d+) .*?'([^ ']+)", ports)}

    def start(self, *command: object, host: str | None = None,
              **options: Any) -> "subprocess.Popen[Any]":
        """Starts a program, which is killed when the simulation ends."""
        options.setdefault("env", self.env_on(host))
        process = self.stack.enter_context(
            subprocess.Popen([str(word) for word in command], **options))
        self.stack.callback(process.kill)
        return process

    def opensm_folder(self, host: str | None = None) -> Path:
        """Where the OpenSM on that host keeps its cache, its dumps and opensm.log."""
        return self.folder / f"opensm-{host or 'first'}"

    def opensm_log(self, host: str | None = None) -> str:
        log = self.opensm_folder(host) / "opensm.log"
        return log.read_text(errors="replace") if log.exists() else ""

    def start_opensm(self, *flags: object, host: str | None = None, config: str = "",
                     until: str = "SUBNET UP") -> "subprocess.Popen[Any]":
        """Returns once its log says `until`. `config` holds lines of opensm.conf."""
        folder = self.opensm_folder(host)
        folder.mkdir(exist_ok=True)
        (folder / "opensm.log").unlink(missing_ok=True)
        (folder / "opensm.conf").write_text(f"force_log_flush TRUE\n{config}\n")
        env = self.env_on(host) | {"OSM_CACHE_DIR": str(folder), "OSM_TMP_DIR": str(folder)}
        process = self.start("opensm", "-F", folder / "opensm.conf", *flags, env=env,
                             stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            wait_for(lambda: process.poll() is not None or until in self.opensm_log(host), until)
            assert until in self.opensm_log(host), f"OpenSM ended with {process.returncode}"
        except AssertionError as failure:
            raise AssertionError(f"{failure}:\n{self.opensm_log(host)[-3000:]}") from None
        return process


def read_environment(process: "subprocess.Popen[bytes]") -> dict[str, str]:
    assert process.stdout
    text = b""
    while not text.endswith(b"\0\0"):
        if not (more := os.read(process.stdout.fileno(), 1 << 16)):
            raise AssertionError(f"{process.args!r} ended with {process.wait()}")
        text += more
    return dict(entry.split("=", 1) for entry in os.fsdecode(text[:-2]).split("\0"))


@contextlib.contextmanager
def simulation(fabric: object, *flags: object, opensm: bool = False,
               program: object = IBWEAVE) -> Iterator[Simulation]:
    """`flags` are those of `ibweave sim`, such as --sm. With `opensm`, OpenSM has brought it up."""
    command = [str(word) for word in (program, "sim", fabric, *flags, "--", "sh", "-c", HOLDER)]
    with (subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
          contextlib.ExitStack() as stack):
        running = Simulation(process, read_environment(process), stack)
        if opensm:
            running.start_opensm()
        yield running
    # A sanitizer's finding shows here. A test that ends the simulator itself uses a signal.
    if 0 < process.returncode < 128 or process.returncode in (-6, -11):
        raise AssertionError(f"the simulator ended with {process.returncode}")
