"""The simulator, beside ibsim, with the same stock programs on both."""
import os
import re
import struct
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, compare, measure, show
from ibsim import ibsim
from simulation import simulation


@dataclass
class Load:
    seconds: float
    microseconds_a_datagram: float  # of the simulator's processor time


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def counter(bench: Bench) -> Path:
    """The outside judge's library, which counts what a program sends."""
    library = bench.folder / "madcount.so"
    if not library.exists():
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library,
                        bench.shared / "tools/madcount.c", "-libumad"], check=True)
    return library


def load(bench: Bench, pid: int, env: Mapping[str, str], folder: Path, command: Command) -> Load:
    counts = folder / "counts"
    counts.write_bytes(bytes(24))
    counted = {"LD_PRELOAD": f"{counter(bench)}:{env['LD_PRELOAD']}", "MADCOUNT": str(counts)}
    before = cpu_seconds(pid)
    cost = measure(command, {**env, **counted}, folder)
    datagrams = struct.unpack("3Q", counts.read_bytes())[0]
    return Load(cost.seconds, (cpu_seconds(pid) - before) / datagrams * 1e6)


def side_by_side(bench: Bench, name: str, topology: Path, commands: Mapping[str, Command]) -> None:
    began = time.monotonic()
    with simulation(topology, program=bench.ibweave) as sim:
        ready, mib = time.monotonic() - began, peak_mib(sim.process.pid)
        ours = [load(bench, sim.process.pid, sim.env, sim.folder, command)
                for command in commands.values()]
    began = time.monotonic()
    with ibsim(topology) as peer:
        compare(f"{name}: ready", "s", ready, time.monotonic() - began, "ibsim")
        compare(f"{name}: memory when ready", "MiB", mib, peak_mib(peer.process.pid), "ibsim")
        for (job, command), mine in zip(commands.items(), ours):
            theirs = load(bench, peer.process.pid, peer.env, peer.folder, command)
            compare(f"{name}: {job}: simulator", "us/MAD", mine.microseconds_a_datagram,
                    theirs.microseconds_a_datagram, "ibsim")
            compare(f"{name}: {job}", "s", mine.seconds, theirs.seconds, "ibsim")


def opensm(window: int) -> Command:
    return ["opensm", "-o", "-R", "ftree", "--maxsmps", str(window), "-f", os.devnull]


def large(bench: Bench) -> None:
    side_by_side(bench, "11,664 hosts", bench.topogen("fattree3", "36"),
                 {"OpenSM, 64 in flight": opensm(64)})


def others(bench: Bench) -> None:
    side_by_side(bench, "2,000 hosts", bench.topogen("fattree3", "20"), {
        "OpenSM, 4 in flight": opensm(4),
        "ibnetdiscover": ["ibnetdiscover"],
        "ibnetdiscover -o 64": ["ibnetdiscover", "-o", "64"],
        "dump_fts": ["dump_fts", "-n", "1", "1000"],
    })


def prompt(bench: Bench) -> None:
    fabrics = {"Selene": bench.real_fabric("selene-compute-hdr.topo"),
               "11,664 hosts": bench.topogen("fattree3", "36")}
    for name, topology in fabrics.items():
        waits = []
        for _ in range(3):
            began = time.monotonic()
            with simulation(topology, "--sm", program=bench.ibweave):
                waits.append(time.monotonic() - began)
        show(f"{name}: --sm, to the prompt", "s", min(waits))


def run(bench: Bench) -> None:
    large(bench)
    others(bench)
    prompt(bench)
