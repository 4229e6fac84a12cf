"""Bringing a fabric up, beside tuned OpenSM."""
from pathlib import Path

from harness import Bench, compare, measure, show

OPENSM = ["opensm", "-o", "-R", "ftree", "--maxsmps", "64", "-f", "{dir}/log"]


def faults_in(figures: dict[str, float]) -> float:
    return sum(value for name, value in figures.items()
               if name.startswith(("lost_", "credit_loop", "ports_not_active")))


def side_by_side(bench: Bench, name: str, topology: Path) -> None:
    ours = bench.race("bringup", topology, [bench.ibweave, "sm", "--once", "--state", "{dir}"])
    peer = bench.race("bringup", topology, OPENSM, ["--no-judge"])
    embedded = measure([bench.ibweave, "sm", "--once", "--fabric", topology], repeats=3)
    compare(f"{name}: on ibsim", "s", ours["wall_s"], peer["wall_s"], "OpenSM")
    compare(f"{name}: peak memory", "MiB", ours["rss_mib"], peer["rss_mib"], "OpenSM")
    compare(f"{name}: sent", "datagrams", ours["datagrams"], peer["datagrams"], "OpenSM")
    compare(f"{name}: embedded", "s", embedded.seconds, peer["wall_s"], "OpenSM on ibsim")
    show(f"{name}: lost pairs, loops, ports not Active", "", faults_in(ours))


def large(bench: Bench) -> None:
    side_by_side(bench, "11,664 hosts", bench.topogen("fattree3", "36"))


def others(bench: Bench) -> None:
    side_by_side(bench, "1,024 hosts", bench.topogen("fattree3", "16"))
    side_by_side(bench, "Selene", bench.real_fabric("selene-compute-hdr.topo"))


def growth(bench: Bench) -> None:
    for radix in 26, 36, 56:
        cost = measure([bench.ibweave, "sm", "--once", "--fabric", f"fattree3:{radix}"], repeats=3)
        show(f"{radix ** 3 // 4:,} hosts: embedded", "s", cost.seconds)
        show(f"{radix ** 3 // 4:,} hosts: peak memory, with the simulator", "MiB", cost.mib)


def run(bench: Bench) -> None:
    large(bench)
    others(bench)
    growth(bench)
