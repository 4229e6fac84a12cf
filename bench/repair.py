"""Healing a cut uplink on ibsim, beside tuned OpenSM with its route cache."""
import re

from harness import Bench, compare, show

TIMES_SOONER = 100


def side_by_side(bench: Bench, radix: int) -> None:
    name = f"{radix ** 3 // 4:,} hosts"
    topology = bench.topogen("fattree3", str(radix))
    roots = bench.folder / "roots"
    roots.write_text(
        "".join(
            f"0x{guid}\n"
            for guid in re.findall(r'(?m)^Switch.*"S-(\w+)".*"core', topology.read_text())
        )
    )
    opensm = ["opensm", "-R", "ftree", "-a", str(roots), "-A", "--maxsmps", "64", "-f", "{dir}/log"]
    peer = bench.race("repair", topology, opensm, ["--quiet", str(radix // 2), "--no-judge"])
    freeze = peer["cut_s"] / TIMES_SOONER
    ours = bench.race(
        "repair", topology, [bench.ibweave, "sm", "--state", "{dir}"], ["--freeze", str(freeze)]
    )
    compare(f"{name}: frozen after", "s", freeze, peer["cut_s"], "OpenSM's last write")
    show(f"{name}: host pairs lost by then", "", ours["frozen_lost_host_host"])
    show(f"{name}: credit loops by then", "", ours["frozen_credit_loop_all"])
    compare(f"{name}: written", "blocks", ours["cut_blocks"], peer["cut_blocks"], "OpenSM")
    show(f"{name}: tables restored", "", ours["tables_restored"])


def run(bench: Bench) -> None:
    side_by_side(bench, 36)
