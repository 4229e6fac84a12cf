"""Packet loss and failover in real time, on the simulator."""
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import Bench, Command, compare, show
from simulation import Simulation, simulation
from support import wait_for

LONGEST_TRY = 300


def seconds_to_come_up(bench: Bench, loss: int, command: Command) -> float:
    """Until every host's own adapter says Active, which takes no datagram to see."""
    with simulation("fattree2:24", "--loss", loss, program=bench.ibweave) as sim:
        began = time.monotonic()
        sim.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        came_up = 0.0
        for host in range(288):
            while "Active" not in sim.run("ibstat", host=f"node{host:05}").stdout:
                time.sleep(0.05)
                came_up = time.monotonic() - began
                if came_up > LONGEST_TRY:
                    return float("inf")
        return came_up


def loss(bench: Bench) -> None:
    percents = 1, 5, 20
    with ThreadPoolExecutor(len(percents)) as pool:
        theirs = list(
            pool.map(
                lambda percent: seconds_to_come_up(bench, percent, ["opensm", "--maxsmps", "64"]),
                percents,
            )
        )
    for percent, peer in zip(percents, theirs):
        began = time.monotonic()
        subprocess.run(
            [
                bench.ibweave,
                "sim",
                "fattree2:24",
                "--loss",
                str(percent),
                "--",
                bench.ibweave,
                "sm",
                "--once",
            ],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        compare(
            f"288 hosts at {percent}% loss a hop: up", "s", time.monotonic() - began, peer, "OpenSM"
        )


def status(bench: Bench, sim: Simulation, host: str) -> Any:
    time.sleep(0.1)
    return json.loads(
        sim.run(
            bench.ibweave, "ctl", "--state", sim.folder / host, "status", "--json", status=None
        ).stdout
        or "{}"
    )


def fail_over(bench: Bench, name: str, fabric: str, loses_power: bool) -> None:
    with simulation(fabric, program=bench.ibweave) as sim:

        def start(host: str, priority: int) -> "subprocess.Popen[Any]":
            return sim.start(
                bench.ibweave,
                "sm",
                "-p",
                priority,
                "--state",
                sim.folder / host,
                host=host,
                stderr=subprocess.DEVNULL,
            )

        master = start("node00000", 9)
        wait_for(lambda: status(bench, sim, "node00000").get("result") == "up", "the master")
        start("node00100", 1)
        wait_for(
            lambda: status(bench, sim, "node00100").get("sync", {}).get("state") == "current",
            "the standby",
        )
        began = time.monotonic()
        if loses_power:
            sim.run(bench.ibweave, "fault", "off", "node00000")
        master.kill()
        wait_for(
            lambda: "Mlid"
            in sim.run("saquery", "-t", 20, "-g", host="node00200", status=None).stdout,
            "an answer",
        )
        what = "power loss" if loses_power else "kill -9"
        show(f"{name}: {what} to the next SA answer", "s", time.monotonic() - began)
        wait_for(lambda: status(bench, sim, "node00100")["result"] == "up", "the takeover")
        show(
            f"{name}: {what}: table blocks written",
            "",
            status(bench, sim, "node00100")["totals"]["table_blocks"],
        )


def failover(bench: Bench) -> None:
    for name, fabric in ("288 hosts", "fattree2:24"), ("11,664 hosts", "fattree3:36"):
        for loses_power in False, True:
            fail_over(bench, name, fabric, loses_power)


def run(bench: Bench) -> None:
    failover(bench)
    loss(bench)
