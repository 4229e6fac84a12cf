"""What every benchmark uses. A benchmark is a module here with `def run(bench: Bench) -> None`."""
import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mib: float


def measure(command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None,
            repeats: int = 1, statuses: Sequence[int] = (0,)) -> Cost:
    """The quickest of some runs, with the output thrown away."""
    costs = []
    for _ in range(repeats):
        start = time.monotonic()
        process = subprocess.Popen(command, env=env, cwd=cwd, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"bench: {command} ended with status {process.returncode}")
        costs.append(Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def compare(what: str, unit: str, ours: float, peer: float, peer_name: str,
            more_is_better: bool = False) -> None:
    """Prints one result, with how many times better ours is."""
    better, worse = (ours, peer) if more_is_better else (peer, ours)
    ratio = f"{better / worse:.3g}x" if worse else "-"
    print(f"{what:<52} {ours:>10.6g} {peer:>10.6g} {unit:<10} {ratio:>7}  {peer_name}", flush=True)


def show(what: str, unit: str, ours: float) -> None:
    """Prints one result that has no peer."""
    print(f"{what:<52} {ours:>10.6g} {'':>10} {unit}", flush=True)


@dataclass
class Bench:
    build: Path
    shared: Path
    folder: Path  # scratch

    @property
    def ibweave(self) -> Path:
        return self.build / "ibweave"

    def program(self, name: str) -> Path:
        """Builds bench/NAME.c."""
        subprocess.run(["cmake", "--build", self.build, "--target", name], check=True,
                       stdout=subprocess.DEVNULL)
        return self.build / "bench" / name

    def topogen(self, *shape: str) -> Path:
        """A topology file from the outside generator: topogen("fattree3", "36")."""
        path = self.folder / ("_".join(shape) + ".topo")
        if not path.exists():
            path.write_bytes(subprocess.check_output([self.shared / "tools/topogen", *shape]))
        return path

    def real_fabric(self, name: str) -> Path:
        return self.shared / "data/topologies" / name

    def race(self, kind: str, topology: Path, command: Command,
             flags: Sequence[str] = ()) -> dict[str, float]:
        """The figures of the outside judge, which runs the command on ibsim."""
        race: Command = [self.shared / "tools/race", *flags, kind, topology, "--", *command]
        figures: dict[str, float] = json.loads(subprocess.check_output(race))
        return figures
