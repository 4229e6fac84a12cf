"""The monitor, beside ibqueryerrors on the same simulated fabric."""
import contextlib
import os
import re
import socket
import statistics
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from browser import ENTER, browser
from diagnostics import managed
from harness import Bench, compare, measure, show
from monitoring import Server, monitor
from simulation import simulation
from support import wait_for

STOCK = ["ibqueryerrors", "--counters"]


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def mebibytes(server: Server, field: str) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def scrape(server: Server, encoding: str) -> tuple[float, int]:
    """The seconds and the bytes."""
    start, size, room = time.monotonic(), 0, bytearray(1 << 20)
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(f"GET /metrics HTTP/1.0\r\nAccept-Encoding: {encoding}\r\n\r\n".encode())
        while count := link.recv_into(room):
            size += count
    return time.monotonic() - start, size


@contextlib.contextmanager
def busy_fabric(bench: Bench, topology: Path) -> Iterator[dict[str, str]]:
    with simulation(topology, "--sm", program=bench.ibweave) as fabric:
        fabric.run(bench.ibweave, "fault", "traffic", "uniform", "load=10")
        yield fabric.env


def time_rounds(bench: Bench, what: str, env: Mapping[str, str], folder: Path) -> None:
    with monitor("--interval", 3, env=env, program=bench.ibweave) as server:
        show(f"{what}: first round", "s", server.api("status")["duration"])
        before, lengths = processor_seconds(server), []
        for _ in range(3):
            server.pass_rounds(1)
            lengths.append(server.api("status")["duration"])
        show(f"{what}: processor time a round", "s", (processor_seconds(server) - before) / 3)
        show(f"{what}: datagrams a round", "", server.api("status")["datagrams"])
        for encoding in ("gzip", "identity"):
            seconds, size = scrape(server, encoding)
            show(f"{what}: scrape, {encoding}, of {size / 1e6:.3g} MB", "s", seconds)
    compare(f"{what}: a round", "s", statistics.median(lengths),
            measure(STOCK, env, folder, statuses=(0, 1)).seconds, " ".join(STOCK))


def rounds(bench: Bench) -> None:
    for what, topology in [("Selene", bench.real_fabric("selene-compute-hdr.topo")),
                           ("11,664 hosts", bench.topogen("fattree3", "36"))]:
        with busy_fabric(bench, topology) as env:
            time_rounds(bench, what, env, bench.folder)


def rounds_on_ibsim(bench: Bench) -> None:
    with managed(bench, bench.topogen("fattree3", "36")) as fabric, contextlib.chdir(fabric.folder):
        time_rounds(bench, "11,664 hosts on ibsim", fabric.env, fabric.folder)


def memory(bench: Bench) -> None:
    """Past the length of the history, with a link cut or plugged in at every round."""
    with (busy_fabric(bench, bench.topogen("fattree3", "36")) as env,
          monitor("--interval", 0.01, env=env, program=bench.ibweave) as server):
        for count in range(1, 71):
            measure([bench.ibweave, "fault", "cut" if count % 2 else "plug", "1000"], env)
            server.pass_rounds(1)
            scrape(server, "gzip")
            if count in (10, 40, 70):
                show(f"11,664 hosts: memory after {count} rounds", "MiB",
                     mebibytes(server, "VmRSS"))
        show("11,664 hosts: most memory", "MiB", mebibytes(server, "VmHWM"))


def page(bench: Bench) -> None:
    with (busy_fabric(bench, bench.topogen("fattree3", "36")) as env,
          monitor(env=env, program=bench.ibweave) as server, browser() as chromium):
        server.pass_rounds(1)
        start = time.monotonic()
        chromium.open(server.url)
        show("11,664 hosts: the map is drawn", "s", time.monotonic() - start)
        start = time.monotonic()
        chromium.type(f"/9999{ENTER}")
        wait_for(lambda: chromium.text("#details table"), "the node")
        show("11,664 hosts: a node is found and shown", "s", time.monotonic() - start)


def run(bench: Bench) -> None:
    for part in (rounds, rounds_on_ibsim, memory, page):
        part(bench)
