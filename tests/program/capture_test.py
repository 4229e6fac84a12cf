"""Recording: a command's own datagrams, a simulation, one of its ports, and an adapter."""
import os
import re
import signal
import stat
import struct
import subprocess
import unittest
from pathlib import Path

from packets import datagram, decoded, frames_of, link, transport
from simulation import simulation
from support import IBWEAVE, TestCase, ibweave, ibweave_json, wait_for
from umad import SET, mad, smp

SHAPE = "fattree3:4"
STAND_IN = Path(IBWEAVE).parent / "tests/libstand_in_verbs.so"


def counts(text):
    return tuple(map(int, re.search(r"(\d+) packets recorded, (\d+) dropped", text).groups()))


class CaptureCase(TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "packets.pcap"

    def summary(self, *conditions):
        return ibweave_json("decode", self.path, "--summary", *conditions)


class OwnDatagrams(CaptureCase):
    def bring_up(self, *flags, shape=SHAPE, **options):
        return ibweave("sm", "--once", "--json", "--fabric", shape, "--capture", *flags, **options)

    def test_every_datagram_is_there_in_a_private_file(self):
        self.bring_up(self.path)
        self.path.chmod(0o644)
        done = self.bring_up(self.path, umask=0)
        sent = int(re.search(r"(\d+) datagrams", done.stdout)[1])
        summary = self.summary()
        self.assertEqual(counts(done.stderr), (2 * sent, 0))
        self.assertEqual([summary[key]
                          for key in ("packets", "requests", "unanswered", "bad_crcs")],
                         [2 * sent, sent, 0, 0])
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o600)

    def test_a_long_reply_becomes_segments(self):
        listed = ibweave_json("sa", "node", "--fabric", SHAPE, "--capture", self.path)
        records = [record for packet in decoded(self.path) for record in packet.get("records", ())]
        self.assertEqual([record["node_guid"] for record in records],
                         re.findall(r"'node_guid': '(\w+)'", str(listed)))
        self.assertEqual((len(records), self.summary()["unanswered"]), (36, 0))

    def test_files_rotate(self):
        done = self.bring_up(self.path, "--capture-size", 1, "--capture-files", 3,
                             shape="fattree3:10")
        files = sorted(self.folder.iterdir(), reverse=True)
        self.assertEqual([file.suffix for file in files], [".2", ".1", ".pcap"])
        self.assertGreater(counts(done.stderr)[0],
                           sum(len(frames_of(f.read_bytes())) for f in files))
        times = [frame[7::-1] for file in files for frame in frames_of(file.read_bytes())]
        self.assertEqual(times, sorted(times))
        for file in files:
            self.assertLessEqual(file.stat().st_size, 1 << 20)
            self.assertEqual(stat.S_IMODE(file.stat().st_mode), 0o600)

    def test_a_pipe_gets_the_capture_alone_and_may_be_closed(self):
        command = [IBWEAVE, "sm", "--once", "--fabric", SHAPE, "--capture", "-"]
        done = subprocess.run(command, capture_output=True, check=True)
        self.assertIn(b"the fabric is up", done.stderr)
        self.assertEqual((len(frames_of(done.stdout)), 0), counts(done.stderr.decode()))
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process.stdout.close()
        self.assertIn(b"its reader has left", process.stderr.read())
        self.assertEqual(process.wait(), 0)

    def test_a_failure_to_write_is_a_fault_that_does_not_stop_the_job(self):
        done = self.bring_up("/dev/full", status=1)
        self.assertIn("No space left", done.stderr)
        self.assertIn("the fabric is up", done.stdout)
        self.assertEqual(counts(done.stderr)[0], 0)

    def test_what_cannot_work_is_refused_first(self):
        precious = self.write("fabric.topo", "precious")
        for flags, cause in (((precious,), "not a capture"),
                             ((self.folder / "a/b",), "No such file"),
                             (("-", "--capture-size", 1), "plain file"),
                             ((self.path, "--capture-files", 2), "--capture-size")):
            self.assertIn(cause, self.bring_up(*flags, status=2).stderr)
        self.assertEqual(precious.read_text(), "precious")

    def test_keys_are_blanked_unless_asked_for(self):
        key = "5ec2e75ec2e75ec2"
        for flags, is_kept in (((), False), (("--capture-keys",), True)):
            self.bring_up(self.path, "--option", f"m_key=0x{key}", *flags)
            self.assertEqual(bytes.fromhex(key) in self.path.read_bytes(), is_kept)
            self.assertEqual(self.summary()["bad_crcs"], 0)


class Simulations(CaptureCase):
    def watch(self, fabric, name, *flags, **options):
        process = fabric.start(IBWEAVE, "capture", self.folder / name, *flags, text=True,
                               stderr=subprocess.PIPE, **options)
        self.assertIn("recording", process.stderr.readline())
        return process

    def stop(self, process):
        process.send_signal(signal.SIGINT)
        report = process.communicate()[1]
        self.assertEqual(process.returncode, 0, report)
        return counts(report)

    def test_each_packet_is_there_once_and_retries_are_seen(self):
        flags = ("--loss", 1, "--seed", 1, "--capture", self.path)
        with simulation(SHAPE, *flags) as fabric:
            fabric.ibweave("discover", "--capture", self.folder / "own", status=None)
        own, whole = (ibweave_json("decode", path, "--summary", "to!=origin")
                      for path in (self.folder / "own", self.path))
        self.assertGreater(own["retries"], 0)
        self.assertEqual([own[key] for key in ("packets", "requests", "retries")],
                         [whole[key] for key in ("packets", "requests", "retries")])

    def test_a_port_in_each_direction(self):
        fabric = self.enterContext(simulation(SHAPE, "--sm"))
        lids = fabric.lids()
        watchers = {"both": self.watch(fabric, "both", host="node00005"),
                    "tx": self.watch(fabric, "tx", "--port", "node00005:1", "--direction", "tx"),
                    "rx": self.watch(fabric, "rx", "--port", lids["node00005"], "--direction",
                                     "rx"),
                    "aside": self.watch(fabric, "aside", "--port", "node00009"),
                    "all": self.watch(fabric, "all", "--all")}
        counted = self.watch(fabric, "counted", "--all", "--count", 1)
        fabric.run("smpquery", "ND", lids["node00012"], host="node00005")
        self.assertEqual(counts(counted.communicate()[1]), (1, 0))
        methods = {}
        for name, process in watchers.items():
            self.stop(process)
            methods[name] = [packet["mad"]["method"]
                             for packet in decoded(self.folder / name, "attribute=NodeDescription")]
        self.assertEqual(methods, {"both": ["Get", "GetResp"], "tx": ["Get"], "rx": ["GetResp"],
                                   "aside": [], "all": ["Get", "GetResp"]})
        for flags, cause in ((("--port", "nobody"), "nobody"),
                             (("--port", "core0000"), "one of the"),
                             (("--direction", "up"), "neither")):
            self.assertIn(cause, fabric.ibweave("capture", self.path, *flags, status=2).stderr)
        self.assertFalse(self.path.exists())
        fabric.ibweave("capture", self.path, "--duration", 0.01)

    def test_a_stopped_watcher_loses_counted_packets_and_holds_nothing_up(self):
        fabric = self.enterContext(simulation("fattree3:24"))
        watcher = fabric.start(IBWEAVE, "capture", "/dev/null", "--all", stderr=subprocess.PIPE,
                               text=True)
        watcher.stderr.readline()
        watcher.send_signal(signal.SIGSTOP)
        sent = int(re.search(r"(\d+) datagrams", fabric.ibweave("sm", "--once").stdout)[1])
        watcher.send_signal(signal.SIGCONT)
        watcher.terminate()
        recorded, dropped = counts(watcher.communicate()[1])
        self.assertEqual(watcher.returncode, 1)
        self.assertGreater(dropped, 0)
        self.assertAlmostEqual(recorded + dropped, 2 * sent, delta=40)  # some have no hops

    def test_the_end_of_the_simulation_ends_a_capture_whole(self):
        with simulation(SHAPE) as fabric:
            watcher = self.start(IBWEAVE, "capture", self.path, env=fabric.env, text=True,
                                 stderr=subprocess.PIPE)
            watcher.stderr.readline()
            fabric.run("smpquery", "-D", "NI", "0,1")
        self.assertEqual((counts(watcher.communicate()[1]), watcher.returncode), ((2, 0), 0))

    def test_managers_share_their_state_by_name_and_not_in_the_clear(self):
        with simulation(SHAPE, "--sm", "--capture", self.path) as fabric:
            fabric.start(IBWEAVE, "sm", host="node00007", stderr=subprocess.DEVNULL)
            wait_for(lambda: decoded(self.path, "class=sync", "status=success", status=None),
                     "a copy")
        replies = [packet for packet in decoded(self.path, "class=sync", "status=success")]
        self.assertGreater(replies[0]["data"]["total"], 0)
        for packet in replies:
            self.assertFalse(any(frames_of(self.path.read_bytes())[packet["number"] - 1][92:-6]))


class Adapters(CaptureCase):
    def sniff(self, packets, *flags, refuse="", **options):
        wire = self.write("wire", b"".join(struct.pack("=H", len(p)) + p for p in packets))
        env = os.environ | {"LD_PRELOAD": str(STAND_IN), "ASAN_OPTIONS": "verify_asan_link_order=0",
                            "VERBS_PACKETS": str(wire), "VERBS_REFUSE": refuse}
        self.assertTrue(STAND_IN.exists())
        return ibweave("capture", self.path, *flags, env=env, **options).stderr

    def recorded(self):
        return [frame[16:] for frame in frames_of(self.path.read_bytes())]

    def test_packets_are_recorded_as_they_came_and_by_direction(self):
        sent, received = (link(transport(4, bytes(4096)), *ends) for ends in ((2, 9), (9, 2)))
        directed = link(datagram(smp(SET, 1, 0x12), qp=0), 0xffff, 0xffff)
        packets = [sent, received, directed, b"junk"]
        self.assertIn("recording ib0 port 2", self.sniff(packets, "--count", 4))
        self.assertEqual(self.recorded(), packets)
        for direction, own in (("tx", sent), ("rx", received)):
            self.sniff(packets, "--count", 2, "--direction", direction, "-C", "ib0")
            self.assertEqual(self.recorded(), [own, directed])
        self.assertEqual(counts(self.sniff(packets, "-P", 1, "--duration", 0.05)), (0, 0))

    def test_keys_go_and_a_bad_crc_stays(self):
        def keyed(key, **options):
            return link(datagram(mad(1, SET, 1, key + bytes(32) + key, 0x15), qp=0), **options)

        secret = b"secret!!"
        damaged = keyed(secret)[:-3] + b"\0\0\0"
        self.sniff([keyed(secret), keyed(secret, has_grh=True), damaged], "--count", 3)
        self.assertEqual(self.recorded(), [keyed(bytes(8)), keyed(bytes(8), has_grh=True),
                                           keyed(bytes(8))[:-6] + damaged[-6:]])

    def test_a_burst_that_fills_every_buffer_is_reported(self):
        report = self.sniff([link(transport(4))] * 5000, "--count", 5000, status=1)
        self.assertEqual(counts(report), (5000, 0))
        self.assertIn("ran out of buffers", report)

    def test_a_refusal_names_its_call(self):
        for call in """get_device_list open_device query_device query_port alloc_pd reg_mr create_cq
                create_comp_channel create_qp modify_qp post_recv req_notify_cq
                create_flow""".split():
            self.assertIn(f"ibv_{call}: Operation not permitted",
                          self.sniff([], refuse=f"ibv_{call}", status=3))
        self.assertIn("tcpdump", self.sniff([], "-C", "roce0", status=3))
        self.assertIn("no adapter mlx9", self.sniff([], "-C", "mlx9", status=3))
        self.assertIn("local port", self.sniff([], "--port", "leaf:1", status=2))
        self.assertFalse(self.path.exists())


if __name__ == "__main__":
    unittest.main()
