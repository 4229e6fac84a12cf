"""A running `ibweave sm` on a simulated fabric, judged by OpenSM's programs and beside OpenSM."""
import json
import os
import re
import signal
import socket
import stat
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from simulation import simulation
from support import IBWEAVE, TestCase, wait_for

FABRIC = "fattree3:4"


class Running(TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.enterContext(simulation(FABRIC))

    def ctl(self, host, *words, **options):
        return self.fabric.ibweave("ctl", "--state", self.folder / host, *words, **options)

    def status(self, host):
        return json.loads(self.ctl(host, "status", "--json", status=None).stdout or "{}")

    def wait_until(self, host, key, value):
        wait_for(lambda: self.status(host).get(key) == value, f"{key} {value} on {host}")

    def start_sm(self, host, *flags, result="up"):
        process = self.fabric.start(
            IBWEAVE,
            "sm",
            "--state",
            self.folder / host,
            "-f",
            self.folder / f"{host}.log",
            *flags,
            host=host,
        )
        self.wait_until(host, "result", result)
        return process

    def stop(self, process):
        process.terminate()
        self.assertEqual(process.wait(), 0)

    def ask(self, *words, **options):
        return self.fabric.run("saquery", *words, **options).stdout


class Conformance(Running):
    def test_osmtest_passes(self):
        def flow(*words):
            with simulation("fattree2:4", "--sm") as fabric:
                for each in ("-f", "c"), words:
                    done = fabric.run("osmtest", "-t", 200, *each, cwd=fabric.folder, timeout=120)
                    self.assertRegex(done.stdout, r'TEST ".*" PASS')

        flows = [("-f", "a"), *(("-f", "m", f"-M{mode}") for mode in range(1, 5))]
        with ThreadPoolExecutor(len(flows)) as pool:
            list(pool.map(lambda words: flow(*words), flows))

    def test_saquery_prints_what_it_prints_against_opensm(self):
        kinds = "NR PIR SL2VL PKTR VLAR IIR LR SR PR MCMR LFTR MFTR GIR SWIR SMIR".split()

        # Each is an intended difference that docs/sa.md lists.
        differences = {
            "SMIR": r"ActCount.*",
            "SWIR": r"MulticastFDBTop.*",
            "PKTR": r"Block\.+[1-9].*",
            "LFTR": r"(?m)(?<=\d)\t\d+$",
            "MFTR": r"(?<=0xc000).*",
            "VLAR": r"VLArbTableRecord.*\n.*\n.*\n.*Block\.+[24]\n(\t.*\n)*",
        }

        def records():
            leaf = int(self.ask("-L", "pod01-leaf00"))
            only = {"MFTR": [leaf]}
            for host in "node00005", "node00012":
                self.fabric.ibweave("sa", "join", "mgid=ff12:401b:ffff::ffff:ffff", host=host)
            wait_for(lambda: re.search(r"0xc000\t0x00(?!00)", self.ask("MFTR", leaf)), "the tree")
            texts = {
                kind: re.sub(
                    differences.get(kind, "^$"),
                    "",
                    self.ask("--smkey", 1, kind, *only.get(kind, [])),
                )
                for kind in kinds
            }
            return {kind: sorted(re.split(r"(?m)^(?=\S)", text)) for kind, text in texts.items()}

        opensm = self.fabric.start_opensm()
        theirs = records()
        opensm.kill()
        opensm.wait()
        self.start_sm("node00000")
        ours = records()
        for kind in kinds:
            with self.subTest(kind):
                self.assertEqual(ours[kind], theirs[kind])


class Orders(Running):
    def test_reload_by_order_and_by_signal(self):
        partitions = self.write("p.conf", "Default=0x7fff : ALL=full;")
        manager = self.start_sm("node00000", "-P", partitions)
        self.assertEqual(stat.S_IMODE((self.folder / "node00000/control").stat().st_mode), 0o600)
        partitions.write_text("Default=0x7fff : ALL=full;\nred=0x10 : ALL=ful;")
        self.assertIn("p.conf:2", self.ctl("node00000", "reload", status=2).stderr)
        partitions.write_text("Default=0x7fff : ALL=full;\nred=0x10 : ALL=full;")
        manager.send_signal(signal.SIGHUP)
        wait_for(
            lambda: "0x8010" in self.fabric.run("smpquery", "-D", "pkeys", "0").stdout,
            "the new P_Key",
        )
        self.assertIn("result: up", self.ctl("node00000", "sweep").stdout)
        self.assertEqual(self.status("node00000")["sa"]["requests"]["received"], 0)
        self.ask("NR")
        self.assertIn("node00000", self.status("node00000")["sa"]["busiest"][0]["node"])
        self.stop(manager)
        self.ctl("node00000", "status", status=3)

    def test_a_drain_outlasts_a_kill_and_a_folder_has_one_manager(self):
        manager = self.start_sm("node00000")
        self.assertIn("safe_to_pull: true", self.ctl("node00000", "drain", "pod01-leaf00:3").stdout)
        self.assertIn(
            "node00004", self.ctl("node00000", "drain", "pod01-leaf00:4", status=1).stderr
        )
        second = self.fabric.ibweave(
            "sm", "--state", self.folder / "node00000", host="node00001", status=2
        )
        self.assertIn("another manager is using it", second.stderr)
        manager.kill()
        manager.wait()
        self.start_sm("node00000")
        status = self.status("node00000")
        self.assertEqual((len(status["drained"]), status["totals"]["table_blocks"]), (1, 0))

    def test_repeats_in_the_log_are_folded(self):
        manager = self.start_sm("node00000", "--option", "routing_engine=ftree")
        for _ in range(6):
            self.ctl("node00000", "reload")
        self.stop(manager)
        log = (self.folder / "node00000.log").read_text()
        self.assertRegex(log, r"4 more times within a minute: routing_engine ftree")

    def test_as_a_daemon_it_tells_when_it_is_ready(self):
        systemd = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        systemd.bind(str(self.folder / "notify"))
        systemd.settimeout(20)
        env = self.fabric.env | {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "100000"}
        subprocess.run([IBWEAVE, "sm", "-B", "--pidfile", self.folder / "pid"], env=env, check=True)
        self.addCleanup(os.kill, int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.assertEqual(
            [systemd.recv(99) for _ in range(3)], [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        )
        self.fabric.ibweave("ctl", "sweep")
        self.assertIn("state: master", self.fabric.ibweave("ctl", "status").stdout)
        self.fabric.ibweave("sm", "-B", status=2)


class Takeover(Running):
    def identities(self):
        """All that a takeover must not disturb."""
        return (
            sorted(self.fabric.run("ibnetdiscover", "-p").stdout.splitlines()),
            self.fabric.run("smpquery", "-D", "pkeys", "0", host="node00005").stdout,
            sorted(re.findall(r"MGID\S+\s+Mlid\S+", self.ask("-g", host="node00005"))),
        )

    def test_from_opensm_and_back_again(self):
        partitions = self.write(
            "p.conf",
            "Default=0x7fff, ipoib : ALL=full;\nz=0x30, ipoib : ALL=full;\n"
            "red=0x10, ipoib : ALL=limited, 0x0002c90300c8d401=full;",
        )
        opensm = self.fabric.start_opensm(
            "-P", partitions, "-p", 1, config="sminfo_polling_timeout 200"
        )
        self.fabric.ibweave(
            "sa",
            "join",
            "mgid=ff12:4001:ffff::7",
            "q_key=5",
            "p_key=0xffff",
            "sl=0",
            "flow_label=0",
            "tclass=0",
            host="node00005",
        )
        before = self.identities()
        self.assertEqual(len(before[2]), 4)
        plan = json.loads(self.fabric.ibweave("sm", "--dry-run", "--json", host="node00009").stdout)
        self.assertEqual((plan["lids"]["moved"], plan["to_write"]["ports_activated"]), (0, 0))
        self.assertIn("adaptive routing", plan["caution"])
        self.fabric.ibweave("sm", "--once", host="node00009", status=1)

        ours = self.start_sm("node00009", "-p", 9)
        self.assertIn("STANDBY", self.fabric.run("sminfo", "-D", "0").stdout)
        self.assertEqual(self.identities(), before)
        self.assertNotIn("LinkDowned", self.fabric.run("ibqueryerrors", status=None).stdout)
        self.assertTrue((self.folder / "node00009/guid2lid").read_text())
        self.stop(ours)
        wait_for(lambda: "MASTER" in self.fabric.run("sminfo", "-D", "0").stdout, "OpenSM")
        self.assertEqual(self.identities()[:2], before[:2])
        self.assertIsNone(opensm.poll())

    def test_a_better_opensm_is_given_the_fabric_and_relieved_when_it_dies(self):
        self.start_sm("node00009", "-p", 1)
        opensm = self.fabric.start_opensm("-p", 9)
        self.wait_until("node00009", "because", "it has the higher priority")
        opensm.kill()
        self.wait_until("node00009", "result", "up")

    def test_a_standby_takes_over_with_the_groups_and_writes_no_block(self):
        master = self.start_sm("node00000", "-p", 9)
        self.start_sm("node00009", result="not_master")
        self.fabric.ibweave("sa", "join", "mgid=ff12:401b:ffff::ffff:ffff", host="node00005")
        wait_for(
            lambda: self.status("node00009")["sa"]["registered"]["memberships"],
            "the join to be copied",
        )
        master.kill()
        self.wait_until("node00009", "result", "up")
        status = self.status("node00009")
        self.assertEqual(
            (status["totals"]["table_blocks"], status["sa"]["registered"]["memberships"]), (0, 1)
        )


if __name__ == "__main__":
    unittest.main()
