"""Decoding beside tshark, its memory, and what recording costs a bring-up."""
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import Bench, Command, compare, measure, show
from simulation import simulation

PCAP_HEADER = 24
MEGABYTE = 10**6


def bring_up(bench: Bench, shape: str) -> Command:
    return [bench.ibweave, "sm", "--once", "--fabric", shape]


def recorded_bring_up(bench: Bench, shape: str) -> Path:
    path = bench.folder / f"{shape}.pcap"
    measure([*bring_up(bench, shape), "--capture", path])
    return path


def recorded_osmtest(bench: Bench) -> Path:
    path = bench.folder / "osmtest.pcap"
    with simulation("fattree3:4", "--capture", path, opensm=True, program=bench.ibweave) as fabric:
        for flow in "ca":
            fabric.run("osmtest", "-t", 200, "-f", flow, host="node00005", cwd=fabric.folder)
    return path


def repeated(bench: Bench, capture: Path, size: int) -> Path:
    """Its packets over and over, to at least that size."""
    data = capture.read_bytes()
    path = bench.folder / "repeated.pcap"
    with path.open("wb") as file:
        file.write(data)
        while file.tell() < size:
            file.write(data[PCAP_HEADER:])
    return path


def samples(bench: Bench) -> list[tuple[str, Path, int]]:
    """Each with the size of about 200,000 of its packets."""
    return [("a bring-up", recorded_bring_up(bench, "fattree3:16"), 64 * MEGABYTE),
            ("osmtest", recorded_osmtest(bench), 64 * MEGABYTE),
            ("RDMA writes", bench.shared / "data/captures/rdma-write-erf.pcap", 18 * MEGABYTE)]


def race(bench: Bench, what: str, path: Path, ours: list[str], theirs: list[str]) -> None:
    compare(f"{' '.join(['decode', *ours])}, {what}", "s",
            measure([bench.ibweave, "decode", path, *ours], repeats=5).seconds,
            measure(["tshark", "-r", path, *theirs]).seconds, " ".join(["tshark -r", *theirs]))


def lines(bench: Bench) -> None:
    for name, capture, size in samples(bench):
        race(bench, name, repeated(bench, capture, size), [], [])
    race(bench, "one small file", capture, [], [])
    path = repeated(bench, recorded_bring_up(bench, "fattree3:16"), 64 * MEGABYTE)
    race(bench, "a bring-up", path, ["lid=7"], ["-Y", "infiniband.portinfo.lid==7"])
    race(bench, "a bring-up", path, ["--summary"], ["-q", "-z", "io,phs"])


def json(bench: Bench) -> None:
    for name, capture, size in samples(bench):
        race(bench, name, repeated(bench, capture, size // 4), ["--json"], ["-T", "ek"])


def memory(bench: Bench) -> None:
    """Through time(1), since a child of Python starts with the peak of Python itself."""
    path = repeated(bench, recorded_bring_up(bench, "fattree3:36"), 1000 * MEGABYTE)
    for flags in map(str.split, ("", "--json", "--summary")):
        command: Command = ["time", "-f", "%e %M", bench.ibweave, "decode", path, *flags]
        figures = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                 check=True).stderr.split()
        what = f"{' '.join(['decode', *flags])}, {path.stat().st_size / 1e9:.2f} GB"
        show(what, "MiB", int(figures[1]) / 1024)
        show(what, "s", float(figures[0]))


def seconds_to_write(path: Path, size: int) -> float:
    """Into the page cache, from a block that stays in the processor's."""
    block = bytes(1 << 18)
    start = time.monotonic()
    with path.open("wb", buffering=0) as file:
        for _ in range(0, size, len(block)):
            file.write(block)
    return time.monotonic() - start


def recording(bench: Bench) -> None:
    path = bench.folder / "recording.pcap"
    for shape in ("fattree3:24", "fattree3:36"):
        plain, added, written = [], [], []
        for _ in range(15):
            plain.append(measure(bring_up(bench, shape)).seconds)
            added.append(measure([*bring_up(bench, shape), "--capture", path]).seconds - plain[-1])
            size = path.stat().st_size
            path.unlink()
            written.append(seconds_to_write(path, size))
            path.unlink()
        show(f"{shape}: bring-up", "s", median(plain))
        compare(f"{shape}: added by recording {size // MEGABYTE} MB", "s", median(added),
                min(written), "writing as many bytes, at best")


def run(bench: Bench) -> None:
    lines(bench)
    json(bench)
    memory(bench)
    recording(bench)
