"""The diagnostics, beside infiniband-diags on the same ibsim."""
import contextlib
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import Bench, Command, compare, measure
from ibsim import Ibsim, ibsim
from simulation import Simulation, simulation

STOCK_CHECK: list[Command] = [["ibnetdiscover"], ["iblinkinfo"], ["ibqueryerrors"], ["dump_fts"]]


@contextlib.contextmanager
def managed(bench: Bench, topology: Path) -> Iterator[Ibsim]:
    """A fabric that is up, and whose manager answers but does not sweep."""
    command: Command = [bench.ibweave, "sm", "--sweep", "0"]
    with ibsim(topology) as fabric, subprocess.Popen(
            command, env=fabric.env, cwd=fabric.folder, text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT) as manager:
        try:
            assert manager.stdout
            if not any("the fabric is up" in line for line in manager.stdout):
                raise RuntimeError(f"the manager ended with {manager.wait()}")
            yield fabric
        finally:
            manager.kill()


def race(bench: Bench, fabric: Ibsim | Simulation, what: str, ours: Sequence[str],
         theirs: Sequence[Command], repeats: int = 1) -> None:
    def seconds(command: Command) -> float:
        return measure(command, fabric.env, fabric.folder, repeats, statuses=(0, 1)).seconds

    compare(f"{what}: {' '.join(ours)}", "s", seconds([bench.ibweave, *ours]),
            sum(map(seconds, theirs)), ", ".join(" ".join(map(str, each)) for each in theirs))


def scans(bench: Bench, fabric: Ibsim, what: str, repeats: int) -> None:
    race(bench, fabric, what, ["discover"], [["ibnetdiscover", "-o", "64"]], repeats)
    race(bench, fabric, what, ["counters"], [["ibqueryerrors"]], repeats)
    race(bench, fabric, what, ["counters", "--errors"], [["ibqueryerrors"]], repeats)


def large_scans(bench: Bench) -> None:
    with managed(bench, bench.topogen("fattree3", "36")) as fabric:
        scans(bench, fabric, "11,664 hosts", 1)


def large_check(bench: Bench) -> None:
    with managed(bench, bench.topogen("fattree3", "36")) as fabric:
        race(bench, fabric, "11,664 hosts", ["check"], STOCK_CHECK)


def others(bench: Bench) -> None:
    for what, topology in [("Selene storage", bench.real_fabric("selene-storage-hdr.topo")),
                           ("648 hosts", bench.topogen("fattree2", "36"))]:
        with managed(bench, topology) as fabric:
            scans(bench, fabric, what, 3)
            race(bench, fabric, what, ["check"], STOCK_CHECK, 3)


def queries(bench: Bench) -> None:
    """On ibsim these would measure its client library, which lays out a sysfs tree each time."""
    with simulation("fattree2:36", "--sm", program=bench.ibweave) as fabric:
        for ours, theirs in [("get port 100", "smpquery portinfo 100"),
                             ("counters 100:1", "perfquery -x 100 1"),
                             ("trace 100 600", "ibtracert 100 600"),
                             ("sa node lid=100", "saquery 100")]:
            race(bench, fabric, "648 hosts", ours.split(), [theirs.split()], 20)


def run(bench: Bench) -> None:
    for part in (queries, others, large_scans, large_check):
        part(bench)
