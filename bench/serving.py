"""The subnet administrator, beside tuned OpenSM."""
import os
import re
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Bench, Command, compare, show
from simulation import Simulation, simulation
from simulator import cpu_seconds
from support import wait_for

OPENSM: Command = ["opensm", "-R", "ftree", "--maxsmps", "64", "-f", os.devnull]
QUERIES = 1_000_000
QUIET_SECONDS = 5


def is_serving(sim: Simulation) -> bool:
    time.sleep(0.5)
    ports = sim.run("ibstat", host="node00001").stdout
    return "Active" in ports and "Mlid" in sim.run("saquery", "-g", status=None).stdout


def is_idle(pid: int) -> bool:
    before = cpu_seconds(pid)
    time.sleep(2)
    return cpu_seconds(pid) - before < 0.02


@contextmanager
def managed(bench: Bench, topology: Path, command: Command) -> Iterator[tuple[Simulation, int]]:
    with simulation(topology, program=bench.ibweave) as sim:
        (sim.folder / "clock").write_bytes(bytes(16))
        env = sim.env | {
            "MULTICAST_CLOCK": str(sim.folder / "clock"),
            "LD_PRELOAD": f"{bench.program('multicast_preload')}:{sim.env['LD_PRELOAD']}",
        }
        manager = sim.start(*command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(lambda: is_serving(sim), "the manager", 300)
        wait_for(lambda: is_idle(manager.pid), "the manager to come to rest", 300)
        yield sim, manager.pid


def microseconds_a_path(bench: Bench, sim: Simulation, pid: int, guids: str) -> float:
    client = bench.folder / "pathstorm"
    subprocess.run(
        ["cc", "-O2", "-o", client, bench.shared / "tools/pathstorm.c", "-libumad"], check=True
    )
    before = cpu_seconds(pid)
    verdict = sim.run(client, QUERIES, 32, input=guids, timeout=300).stdout
    assert "paths_wrong 0" in verdict, verdict
    return (cpu_seconds(pid) - before) / QUERIES * 1e6


def storm(bench: Bench, sim: Simulation, guids: str) -> tuple[float, int]:
    """Seconds from the first join to the last table write, and the blocks written."""
    began = float(sim.run(bench.program("boot_storm"), input=guids, timeout=900).stdout)
    ended = time.monotonic()
    while True:
        blocks, last = struct.unpack("2Q", (sim.folder / "clock").read_bytes())
        if blocks and time.monotonic() > max(last / 1e9, ended) + QUIET_SECONDS:
            return last / 1e9 - began, blocks
        time.sleep(0.2)


def side_by_side(bench: Bench, radix: int) -> None:
    topology = bench.topogen("fattree3", str(radix))
    guids = "\n".join(
        "0x" + guid for guid in re.findall(r"(?m)^\[\d+\]\((\w+)\)", topology.read_text())
    )
    figures = []
    commands: list[Command] = [[bench.ibweave, "sm"], [*OPENSM, "--consolidate_ipv6_snm_req"]]
    for command in commands:
        with managed(bench, topology, command) as (sim, pid):
            figures.append((microseconds_a_path(bench, sim, pid, guids), *storm(bench, sim, guids)))
    for (what, unit), ours, theirs in zip(
        [("a PathRecord", "us"), ("boot storm", "s"), ("boot storm", "blocks")], *figures
    ):
        compare(f"{radix ** 3 // 4:,} hosts: {what}", unit, ours, theirs, "OpenSM")


def large(bench: Bench) -> None:
    side_by_side(bench, 36)


def small(bench: Bench) -> None:
    side_by_side(bench, 14)


def in_process(bench: Bench) -> None:
    for hosts, shape in (648, "fattree2:36"), (43904, "fattree3:56"):
        show(
            f"{hosts:,} hosts: a path, in process",
            "ns",
            float(subprocess.check_output([bench.program("path_cost"), shape])),
        )


def on_ibsim(bench: Bench) -> None:
    figures = bench.race(
        "paths",
        bench.topogen("fattree3", "16"),
        [bench.ibweave, "sm", "--state", "{dir}"],
        ["--quiet", "2"],
    )
    show("1,024 hosts on ibsim: wrong paths", "", figures["paths_wrong"])


def run(bench: Bench) -> None:
    in_process(bench)
    on_ibsim(bench)
    small(bench)
    large(bench)
