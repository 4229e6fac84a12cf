"""The bandwidth that routes give and the time that they take, beside OpenSM's best engines."""
import json
import re
import subprocess
from datetime import datetime
from pathlib import Path

from bringup import faults_in
from harness import Bench, compare, show

ENGINE_FLAGS = {"dfsssp": ["-Q"], "nue": ["-Q", "--nue_max_num_vls", "1"]}

# Each with the engine that does best on it; on graphs, also the best that is safe on one lane.
TREES = [
    ("fattree3 16", ["ftree"]),
    ("fattree3 16 --cut-links 2 --cut-switches 2", ["ftree"]),
    ("fattree3 16 --cut-links 10 --cut-switches 6", ["ftree"]),
    ("fattree3 16 --sharp --stray-hosts 6 --cut-links 1", ["dfsssp"]),
    ("fattree3 20 9 --cut-links 5 --cut-switches 3 --seed 77", ["ftree"]),
    ("fattree2 40 --cut-links 8 --seed 78", ["ftree"]),
]
GRAPHS = [
    ("dragonfly+ 20 11", ["nue", "minhop"]),
    ("hyperx 7 12 8", ["nue", "dfsssp"]),
    ("random 8 128 12", ["nue", "dfsssp"]),
    ("torus 4 6 6 6", ["nue", "minhop"]),
    ("dragonfly+ 16 9 --cut-links 2 --seed 79", ["nue", "dfsssp"]),
    ("hyperx 5 5 5 4 --cut-links 2 --seed 80", ["nue", "dfsssp"]),
    ("random 5 90 8 --seed 81", ["nue", "dfsssp"]),
    ("torus 3 9 14 --seed 82", ["nue", "minhop"]),
]
REAL = [
    ("selene-storage-hdr.topo", ["ftree"]),
    ("ufm-cs8500-putty-hdr.topo", ["ftree"]),
    ("topograph-ndr.topo", ["dfsssp"]),
    ("selene-compute-hdr.topo", ["dfsssp"]),
]


def opensm(bench: Bench, topology: Path, engine: str) -> list[str | Path]:
    """`ftree` gets a root file where the names tell the top of the tree."""
    command: list[str | Path] = ["opensm", "-o", "-R", f"{engine},no_fallback", "--maxsmps", "64",
                                 "-f", bench.folder / "log", "-e", *ENGINE_FLAGS.get(engine, [])]
    text = topology.read_text()
    tops = (re.findall(r'^Switch.*"S-(\w+)".*(?:"core|;SCORE|8500/S)\d', text, re.M)
            or re.findall(r'^Switch.*"S-(\w+)".*"spine\d', text, re.M))
    if engine == "ftree" and tops:
        roots = bench.folder / "roots"
        roots.write_text("".join(f"0x{guid}\n" for guid in tops))
        command += ["-a", roots]
    return command


def bisection(bench: Bench, name: str, topology: Path, engines: list[str]) -> None:
    ours = bench.race("bringup", topology, [bench.ibweave, "sm", "--once", "--state", "{dir}"])
    if faults_in(ours):
        show(f"{name}: FAULTS", "", faults_in(ours))
    for engine in engines:
        peer = bench.race("bringup", topology, opensm(bench, topology, engine))
        flaw = (", loses hosts" if peer["lost_host_host"] else
                ", loops on one lane" if peer["credit_loop_hosts"] else "")
        compare(name, "bisection", ours["effective_bisection"], peer["effective_bisection"],
                engine + flaw, more_is_better=True)


def synthetic(bench: Bench) -> None:
    for shape, engines in TREES + GRAPHS:
        bisection(bench, shape, bench.topogen(*shape.split()), engines)


def real(bench: Bench) -> None:
    for name, engines in REAL:
        bisection(bench, name, bench.real_fabric(name), engines)


def our_seconds(bench: Bench, fabric: str | Path) -> float:
    """Routing and proof: the quickest of three runs."""
    reports = (json.loads(subprocess.check_output([bench.ibweave, "route", fabric, "--json"]))
               for _ in range(3))
    return float(min(report["routed"]["seconds"] + report["routed"]["proof_seconds"]
                     for report in reports))


def opensm_seconds(bench: Bench, topology: Path) -> float:
    """Between two lines of its log, which leaves out discovery and the table writes."""
    bench.race("bringup", topology, [*opensm(bench, topology, "ftree"), "-D", "7"], ["--no-judge"])
    start, end = (
        datetime.strptime(re.findall(rf"^(\w+ +\d+ \S+ \d+) .*{words}", log, re.M)[0],
                          "%b %d %H:%M:%S %f")
        for log in [(bench.folder / "log").read_text(errors="replace")]
        for words in ("Starting switches' Min Hop Table Assignment", "FatTree routing is done"))
    return (end - start).total_seconds()


def speed(bench: Bench) -> None:
    for shape in "fattree3 36", "fattree3 36 --cut-links 1":
        topology = bench.topogen(*shape.split())
        compare(f"{shape}: route and prove", "s", our_seconds(bench, topology),
                opensm_seconds(bench, topology), "ftree, routing alone")


def growth(bench: Bench) -> None:
    for shape in ("fattree3:56", "fattree3:56,cut-links=1", "random:8:1000:12", "torus:4:10:10:10",
                  "hyperx:8:10:10:10", "dragonfly+:48:21"):
        show(f"{shape}: route and prove", "s", our_seconds(bench, shape))


def run(bench: Bench) -> None:
    synthetic(bench)
    real(bench)
    speed(bench)
    growth(bench)
