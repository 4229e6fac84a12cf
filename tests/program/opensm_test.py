"""OpenSM and its conformance suite, unmodified, on simulated fabrics."""
import os
import re
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from simulation import simulation
from support import TestCase, wait_for

SHAPE, PORTS = "fattree2:4", 32
KEY = "0x1122334455667788"
QUICK_TRAPS = "subnet_timeout 10\nsweep_interval 0\n"


def osmtest(*flows):
    """The verdicts of some runs, on a fabric of their own."""
    # -M3 and -M4 pass 65,000 requests from thread to thread, far sooner on one processor.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with simulation(SHAPE) as fabric:
        fabric.start_opensm("-D", 2)
        reports = [fabric.run("osmtest", "-t", 200, "-vf", 0, *flow.split(), host="node00005",
                              cwd=fabric.folder, status=None, timeout=200).stdout for flow in flows]
    return [re.findall(r'OSMTEST: TEST (".*" \w+)', report) or report[-1000:] for report in reports]


def setUpModule():
    """These take seconds, mostly asleep, so they run beside the other tests."""
    global validation, multicast
    pool = unittest.enterModuleContext(ThreadPoolExecutor())
    validation = pool.submit(osmtest, "-f c", "-f a")
    multicast = pool.submit(osmtest, *(f"-f m -M{mode}" for mode in (1, 2, 3, 4)))


def active_ports(fabric, *flags, **options):
    return fabric.run("iblinkinfo", *flags, status=None, **options).stdout.count("Active/")


class Managing(TestCase):
    def test_a_standby_takes_over_and_hands_back(self):
        def state(host):
            return fabric.run("sminfo", "-D", 0, host=host, status=None).stdout.split()[-1:]

        def start(host, priority, until):
            return fabric.start_opensm("-p", priority, host=host, until=until, config=(
                QUICK_TRAPS + "sminfo_polling_timeout 100\npolling_retry_number 15"))

        fabric = self.enterContext(simulation(SHAPE))
        master = start("node00000", 9, "SUBNET UP")
        start("node00007", 1, "Entering STANDBY")
        lids = fabric.lids()
        self.assertEqual(state("node00007"), ["SMINFO_STANDBY"])
        master.kill()
        wait_for(lambda: "SUBNET UP" in fabric.opensm_log("node00007"), "the takeover")
        self.assertEqual(fabric.fields("smpquery", "PI", lids["node00003"])["SMLid"],
                         str(lids["node00007"]))
        self.assertEqual(fabric.run("saquery").stdout.count("NodeRecord dump"), len(lids))
        start("node00000", 9, "SUBNET UP")
        self.assertEqual((state("node00000"), state("node00007")),
                         (["SMINFO_MASTER"], ["SMINFO_STANDBY"]))
        self.assertEqual(fabric.lids(), lids)

    def test_keys_lanes_and_congestion_control(self):
        fabric = self.enterContext(simulation(SHAPE))
        fabric.start_opensm(config=QUICK_TRAPS + f"""
            m_key {KEY}
            m_key_protection_level 2
            qos TRUE
            qos_sl2vl 1,0,3,2,1,0,3,2,1,0,3,2,1,0,3,2
            qos_vlarb_low 0:7,1:9
            congestion_control TRUE
            cc_key 0x55
            cc_sw_cong_setting_control_map 0x1f
            cc_sw_cong_setting_threshold 0x0a
            cc_sw_cong_setting_marking_rate 3
            cc_ca_cong_setting_control_map 0x0001
            cc_ca_cong_setting_ccti_timer 0 150
            cc_cct 0:0,0:1,0:2""")
        self.assertNotIn("ERR", fabric.opensm_log())
        self.assertEqual(active_ports(fabric, "-y", KEY), PORTS)
        leaf = fabric.fields("smpquery", "-y", KEY, "-K", "-D", "PI", "0,1", 0)
        self.assertEqual((leaf["Mkey"], leaf["ProtectBits"]), (KEY, "2"))
        lid = leaf["Lid"]
        self.assertIn("| 1| 0| 3| 2| 1|", fabric.run("smpquery", "-y", KEY, "SL2VL", lid, 3).stdout)
        self.assertIn("|0x7 |0x9 |", fabric.run("smpquery", "-y", KEY, "VLArb", lid, 3).stdout)
        self.assertEqual(fabric.fields("ibccquery", "-c", "0x55", "SS", lid)["Threshold"], "0x0a")
        self.assertEqual(fabric.fields("ibccquery", "-c", "0x55", "CT", 1)["CCTI_Limit"], "2")

        fabric.run("ibccconfig", "CK", lid, "0x55", 1, 0, 0)
        fabric.run("ibccquery", "-t", 20, "-c", "0x66", "SS", lid, status=255)
        self.assertNotEqual(fabric.fields("ibccquery", "-c", "0x55", "CK", lid)["CC_KeyViolations"],
                            "0")
        fabric.run("smpquery", "-t", 20, "NI", lid, status=255)
        wait_for(lambda: "num:256" in fabric.opensm_log(), "the trap about the bad key")

    def test_partitions_keep_hosts_apart(self):
        fabric = self.enterContext(simulation(SHAPE))
        partitions = self.write("partitions.conf", "Default=0x7fff: ALL=limited, SELF=full;\n")
        fabric.start_opensm("-P", partitions)
        lid = fabric.lids()["node00004"]
        fabric.run("perfquery", lid, 1)
        fabric.run("perfquery", "-t", 20, lid, 1, host="node00003", status=255)
        refused = fabric.fields("perfquery", fabric.lids()["leaf02"], 1)["PortXmitConstraintErrors"]
        self.assertNotEqual(refused, "0")

    def test_a_flood_overruns_a_slow_switch(self):
        def dropped(window):
            with simulation(SHAPE, "--service-time", 200, "--vl15-queue", 4) as fabric:
                fabric.start_opensm("--maxsmps", window, "-t", 30, "--retries", 50)
                return int(fabric.fields("perfquery", "-a", fabric.lids()["leaf00"])["VL15Dropped"])

        self.assertEqual(dropped(1), 0)
        self.assertGreater(dropped(64), 0)

    def test_a_lossy_fabric_comes_up(self):
        fabric = self.enterContext(simulation(SHAPE, "--loss", 1, "--hop-latency", 5))
        fabric.start_opensm("-t", 10, "--retries", 50, "-s", 1)
        fabric.ibweave("fault", "loss", 0)
        wait_for(lambda: active_ports(fabric) == PORTS, "every port")

    def test_its_files_are_private_whatever_its_configuration_says(self):
        fabric = self.enterContext(simulation(SHAPE))
        config = self.write("opensm.conf", "log_file /var/log/absent/opensm.log\n"
                                           "dump_files_dir /var/log/absent/\n")
        fabric.run("opensm", "-o", "-F", config, "-D", "0x43", stdin=subprocess.DEVNULL)
        self.assertLess({"guid2lid", "opensm.log", "opensm-lfts.dump"},
                        {path.name for path in (fabric.folder / "opensm").iterdir()})


class Faults(unittest.TestCase):
    """OpenSM makes no sweeps of its own here, so it learns of each fault from a trap."""

    def setUp(self):
        self.fabric = self.enterContext(simulation(SHAPE))
        self.opensm = self.fabric.start_opensm(config=QUICK_TRAPS)
        self.lid = self.fabric.lids()

    def fault(self, *words, active=None):
        report = self.fabric.ibweave("fault", *words).stdout
        if active:
            wait_for(lambda: active_ports(self.fabric) == active, f"{active} active ports")
        return report

    def link(self, name, port):
        listing = self.fabric.run("iblinkinfo", "-l").stdout
        return re.findall(rf'"\s*{name}"\s+\d+\s+{port}\[.*', listing)[0]

    def counter(self, node, port, name):
        return int(self.fabric.fields("perfquery", "-x", self.lid[node], port)[name])

    def test_cut_and_plug(self):
        self.assertIn("state: Down", self.fault("cut", "leaf03:3", active=PORTS - 2))
        detour = "ibtracert", "-t", 100, self.lid["spine00"], self.lid["leaf03"]
        wait_for(lambda: "spine01" in self.fabric.run(*detour, status=None).stdout, "new routes")
        self.fault("plug", "spine00:4", active=PORTS)
        self.assertEqual(self.counter("leaf03", 3, "LinkDownedCounter"), 1)

    def test_flap(self):
        self.fault("flap", "node00005", "times=3", "period=10ms")
        wait_for(lambda: self.counter("leaf02", 2, "LinkDownedCounter") == 3, "three flaps")
        wait_for(lambda: active_ports(self.fabric) == PORTS, "the link to recover")

    def test_degrade(self):
        self.fault("degrade", "leaf03:3", "1x", "QDR", active=PORTS)
        self.assertRegex(self.link("spine00", 4), r"1X +10\.0 Gbps")
        self.fault("degrade", "leaf03:3", "4x", "EDR", active=PORTS)
        self.assertRegex(self.link("spine00", 4), r"4X +25\.78125 Gbps")

    def test_errors(self):
        self.fault("errors", "leaf02:3", "symbol_errors=60000", "local_link_integrity_errors=1")
        self.assertEqual(self.counter("leaf02", 3, "SymbolErrorCounter"), 60000)
        wait_for(lambda: "num:129" in self.fabric.opensm_log(), "the threshold trap")

    def test_swap(self):
        def sweep():
            """OpenSM drops a host that moves between two sweeps, and finds it in a later one."""
            self.opensm.send_signal(signal.SIGHUP)
            return active_ports(self.fabric) == PORTS

        self.fault("swap", "leaf01:1", "leaf02:2")
        wait_for(sweep, "every port")
        self.assertIn("node00005", self.link("leaf01", 1))
        self.assertIn("node00002", self.link("leaf02", 2))
        self.assertEqual(self.fabric.lids(), self.lid)

    def test_off_and_on(self):
        self.fault("off", "leaf03", active=PORTS - 8)
        self.fault("on", "leaf03", active=PORTS)
        self.assertEqual(self.fabric.lids(), self.lid)

    def test_mute(self):
        self.fault("mute", "leaf03")
        self.fabric.run("smpquery", "-t", 20, "ND", self.lid["leaf03"], status=255)
        self.fabric.run("smpquery", "ND", self.lid["node00007"])
        self.fault("unmute", "leaf03")
        self.fabric.run("smpquery", "ND", self.lid["leaf03"])

    def test_rename(self):
        self.fault("rename", "node00003", "new name")
        wait_for(lambda: "new name" in self.fabric.run("saquery", "-D").stdout, "the new name")

    def test_traffic(self):
        self.assertIn("arriving: 7", self.fault("traffic", "many-to-one", "node00007", "load=90"))
        self.assertGreater(self.counter("node00007", 1, "PortRcvData"), 10**6)
        self.assertGreater(self.counter("node00003", 1, "PortXmitWait"), 0)
        self.assertEqual(self.counter("node00007", 1, "PortXmitWait"), 0)


class Osmtest(unittest.TestCase):
    def test_multicast(self):
        self.assertEqual(multicast.result(), [['"Multicast" PASS']] * 4)

    def test_whole_validation(self):
        self.assertEqual(validation.result(),
                         [['"Create Inventory" PASS'], ['"All Validations" PASS']])


if __name__ == "__main__":
    unittest.main()
