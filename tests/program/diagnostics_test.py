"""The stock diagnostics, unmodified, on a simulated fabric that OpenSM manages."""
import contextlib
import re
import struct
import subprocess
import unittest

from simulation import current_rdma_core, simulation
from support import wait_for
from umad import GET, SA, SET, Port, mad, smp

HOSTS, LEAVES, SPINES, RADIX = 32, 8, 4, 8
SWITCHES = LEAVES + SPINES
NODES = HOSTS + SWITCHES
PORTS = HOSTS + SWITCHES * (RADIX + 1)
CABLES = 2 * HOSTS
ENROLLED = [f"node{number:05}" for number in range(0, HOSTS, HOSTS // LEAVES)]

# Each of perfquery's attributes: its flag, a field, and the planted counter that shows there.
COUNTER_VIEWS = [
    ("-L", "PortRcvRemotePhysicalErrors", "rcv_remote_physical_errors"),
    ("-x", "PortMulticastRcvPkts", "multicast_rcv_pkts"),
    ("-D", "PortSwHOQLifetimeLimitDiscards", "hoq_lifetime_discards"),
    ("-E", "PortLoopingErrors", "looping_errors"),
    ("-T", "PortFECUncorrectableBlockCtr", "fec_uncorrectable"),
    ("--flowctlcounters", "PortRcvFlowPkts", "rcv_flow_pkts"),
    ("--vlxmitflowctlerrors", "PortVLXmitFlowCtlUpdateErrors0", "flow_update_errors"),
    ("--vlxmitcounters", "PortVLXmitWait0", "xmit_wait"),
    ("--swportvlcong", "SWPortVLCongestion0", "congestion_discards"),
    ("--rcvcc", "PortPktRcvBECN", "becn_pkts"),
    ("--slrcvfecn", "PortSLRcvFECN0", "fecn_pkts"),
    ("--slrcvbecn", "PortSLRcvBECN0", "becn_pkts"),
    ("--xmitcc", "PortXmitTimeCong", "time_congested"),
    ("--vlxmittimecc", "PortVLXmitTimeCong0", "time_congested"),
]
FLOW_VIEWS = [("-X", "XmtDataSL3"), ("-S", "RcvDataSL3"), ("--oprcvcounters", "PortOpRcvPkts"),
              ("--vloppackets", "PortVLOpPackets3"), ("--vlopdata", "PortVLOpData3")]


def enrol(fabric, host, sa_lid):
    """Joins the broadcast group, offers a service and subscribes, to give those tables rows."""
    port = Port(fabric, host)
    gid = bytes.fromhex("fe80000000000000") + port.ask(smp(GET, 1, 0x11))[20:28]
    broadcast = bytes.fromhex("ff12401bffff000000000000ffffffff")
    agent = port.register(SA, rmpp_version=1)
    for attribute, mask, record in (
            (0x38, 0x10083, broadcast + gid + struct.pack(">8xH6xB", 0xffff, 1)),
            (0x31, 0x57, gid[8:] + gid + struct.pack(">H2xi16x", 0xffff, -1) + host.encode()),
            (0x03, 0, struct.pack(">16xH4x2B2H", 0xffff, 1, 1, 4, 64))):
        request = mad(SA, SET, attribute, struct.pack(">24xQ", mask) + record, attribute)
        port.send(agent, request, sa_lid, timeout_ms=5000)
        reply = port.receive()
        assert (reply.status, reply.number(4, 2)) == (0, 0), reply
    port.close()


class Debian(unittest.TestCase):
    simulation = staticmethod(simulation)

    @classmethod
    def setUpClass(cls):
        cls.fabric = cls.enterClassContext(cls.simulation(f"fattree2:{RADIX}"))
        cls.fabric.ibweave("fault", "storage", "node00005")
        cls.fabric.start_opensm(config="qos TRUE\nsubnet_timeout 10")
        cls.lid = cls.fabric.lids()
        for host in ENROLLED:
            enrol(cls.fabric, host, cls.lid["node00000"])
        wait_for(lambda: cls.fabric.run("dump_fts", "-M").stdout.count("1 valid") == LEAVES + 1,
                 "the multicast tree")
        cls.leaf, cls.host = cls.lid["leaf01"], cls.lid["node00009"]

    def output(self, *command, **options):
        return self.fabric.run(*command, **options).stdout

    def assert_shows(self, expected, *command):
        fields = self.fabric.fields(*command)
        self.assertEqual({name: fields.get(name) for name in expected}, expected, fields)

    def test_the_local_adapter(self):
        status = self.output("ibstat", host="node00009")
        for line in "State: Active", "Rate: 100", f"Base lid: {self.host}\n":
            self.assertIn(line, status)
        self.assertIn(f"LID start {self.host:#x} ", self.output("ibaddr", host="node00009"))
        self.assertRegex(self.output("sminfo", host="node00009"),
                         f"sm lid {self.lid['node00000']} .* SMINFO_MASTER")

    def test_discovery(self):
        for program, count in (("ibhosts", HOSTS), ("ibswitches", SWITCHES), ("ibnodes", NODES),
                               ("ibrouters", 0)):
            self.assertEqual(len(self.output(program).splitlines()), count, program)
        self.assertEqual(self.output("iblinkinfo").count("LinkUp"), 2 * CABLES)

    def test_a_cache_of_the_fabric(self):
        first, second = self.fabric.folder / "first", self.fabric.folder / "second"
        guid = re.findall(r"0x\w+", self.output("ibswitches"))[0]
        self.output("ibnetdiscover", "--cache", first)
        self.output("ibcacheedit", "--switchguid", f"{guid}:0x1234", first, second)
        self.assertIn("S-0000000000001234", self.output("ibnetdiscover", "--load-cache", second))

    def test_routes(self):
        self.assertRegex(self.output("ibroute", self.leaf),
                         f"{self.lid['node00005']:#06x} 002 .*node00005")
        for program in "dump_fts", self.script("dump_lfts"):
            self.assertEqual(self.output(program).count(f"\n{NODES} valid lids"), SWITCHES)
        self.assertEqual(self.output(self.script("dump_mfts")).count("1 valid mlids"), LEAVES + 1)
        trace = self.output("ibtracert", self.lid["node00005"], self.host)
        self.assertRegex(" ".join(re.findall(r'"(\w+)', trace)),
                         r"^node00005 leaf01 spine\d+ leaf02 node00009 node00009$")

    def script(self, name, suffix=".sh"):
        return name

    def test_the_perl_scripts(self):
        folder = self.fabric.folder
        (folder / "tables").write_text(self.output(self.script("dump_lfts")))
        self.output("ibnetdiscover", "--cache", folder / "cache")
        usage = self.output(self.script("check_lft_balance", ".pl"), "-v", "-l", folder / "tables",
                            "-i", folder / "cache")
        self.assertEqual(usage.count("Switch Port Usage"), SWITCHES)

        private = "PERL5OPT=-MIBswcountlimits;$IBswcountlimits::cache_dir=$ENV{IBWEAVE_SIM}"
        self.assertEqual(self.output("env", private, self.script("ibidsverify", ".pl")), "")
        guid = self.fabric.fields("smpquery", "NI", self.leaf)["Guid"]
        self.assertIn("node00005", self.output("env", private,
                                               self.script("ibfindnodesusing", ".pl"), guid, 5))

    def test_every_smpquery(self):
        leaf, host = self.leaf, self.host
        self.assert_shows({"NodeType": "Switch", "NumPorts": "8"}, "smpquery", "NI", leaf)
        for address in [leaf], ["-D", "0,1,5,2"], ["-c", self.lid["spine00"], "0,2"]:
            self.assert_shows({"Node Description": "leaf01"}, "smpquery", "ND", *address)
        self.assert_shows({"Lid": str(host), "LinkSpeedExtActive": "25.78125 Gbps",
                           "LinkState": "Active"}, "smpquery", "-x", "PI", host)
        self.assert_shows({"FECModeActive": "2"}, "smpquery", "PIE", leaf, 1)
        self.assert_shows({"LinearFdbTop": str(NODES)}, "smpquery", "SI", leaf)
        self.assert_shows({"LinkSpeedSupported": "0x01"}, "smpquery", "MEPI", leaf, 1)
        self.assertIn("0: 0xffff 0x0000", self.output("smpquery", "PKeys", host))
        self.assertEqual(self.output("smpquery", "SL2VL", leaf, 1).count("| 6| 7| 0| 1|"), 9)
        self.assertIn("WEIGHT: |0x0 |0x4 |0x4", self.output("smpquery", "VLArb", leaf, 1))
        guid = self.fabric.fields("smpquery", "NI", host)["PortGuid"]
        self.assertIn(f"0: {guid}", self.output("smpquery", "GI", host))
        self.assertIn("6c65 6166 3031", self.output("smpdump", leaf, "0x10"))
        self.fabric.run("smpquery", "SI", host, status=255)

    def test_every_perfquery_attribute_and_its_reset(self):
        leaf = self.lid["leaf06"]
        planted = {f"{counter}=3" for _, _, counter in COUNTER_VIEWS}
        self.fabric.ibweave("fault", "errors", "leaf06:2", *planted)
        for flag, field, _ in COUNTER_VIEWS:
            with self.subTest(flag):
                self.assert_shows({field: "3"}, "perfquery", flag, "-r", leaf, 2)
                self.assert_shows({field: "0"}, "perfquery", flag, leaf, 2)
        self.assert_shows({"PortSelect": "2", "CounterWidth": "4"}, "perfquery", "-c", leaf, 2)

    def test_perfquery_of_flows(self):
        self.fabric.ibweave("fault", "traffic", "all-to-all", "sl=3")
        self.addCleanup(self.fabric.ibweave, "fault", "traffic", "off")
        for flag, field in FLOW_VIEWS:
            self.assertGreater(int(self.fabric.fields("perfquery", flag, self.leaf, 1)[field]), 0)
        self.assert_shows({"XmtDataSL2": "0"}, "perfquery", "-X", self.leaf, 1)

    def test_errors_stick_sum_and_clear(self):
        leaf = self.lid["leaf05"]
        self.fabric.ibweave("fault", "errors", "leaf05:7", "symbol_errors=70000", "rcv_errors=2")
        self.fabric.ibweave("fault", "errors", "leaf05:8", "rcv_errors=3")
        self.assert_shows({"SymbolErrorCounter": "65535"}, "perfquery", leaf, 7)
        self.assert_shows({"SymbolErrorCounter": "70000"}, "perfquery", "-x", leaf, 7)
        self.assert_shows({"PortRcvErrors": "5"}, "perfquery", "-a", leaf)
        self.assertEqual(self.output("perfquery", "-l", leaf, "1-8").count("PortSelect"), RADIX)
        self.assertRegex(self.output("ibqueryerrors", "--details", status=1),
                         r"port 7: \[SymbolErrorCounter == 70000")
        self.output("perfquery", "-R", leaf, 7, "0x0001")
        self.assert_shows({"SymbolErrorCounter": "0", "PortRcvErrors": "2"}, "perfquery", leaf, 7)

    def test_every_ibccquery_shows_what_ibccconfig_set(self):
        leaf, host = self.leaf, self.host
        for words in (("CK", host, 0, 0, 77, 0), ("SS", leaf, "0x1f", 0, 0, 9, 8, 0, "0:0", 5),
                      ("SP", leaf, 3, 1, 0, 6, 4, 2), ("CS", host, 0, "0xffff", 150, 1, 0, 0),
                      ("CT", host, 1, 0, "0:0", "1:7")):
            self.output("ibccconfig", *words)
        for expected, *words in (({"ClassVersion": "2"}, "CP", leaf),
                                 ({"ControlTableCap": "2"}, "CI", host),
                                 ({"CC_KeyLeasePeriod": "77"}, "CK", host),
                                 ({"LogType": "1"}, "CL", leaf), ({"LogType": "2"}, "CL", host),
                                 ({"Threshold": "0x09", "Marking_Rate": "5"}, "SS", leaf),
                                 ({"Threshold": "0x06", "Packet_Size": "4"}, "SP", leaf, 3),
                                 ({"CCTI_Timer": "150"}, "CS", host),
                                 ({"CCTI_Limit": "1", "CCT_Multiplier": "7"}, "CT", host)):
            self.assert_shows(expected, "ibccquery", *words)
        stamps = {self.fabric.fields("ibccquery", "TI", host)["Timestamp"] for _ in range(2)}
        self.assertEqual(len(stamps), 2)

    def test_every_saquery_table_in_full(self):
        for record, count in (("NR", NODES), ("PIR", PORTS), ("LR", 2 * CABLES), ("PR", NODES**2),
                              ("SL2VL", HOSTS + SWITCHES * (RADIX + 1)**2), ("VLAR", 4 * PORTS),
                              ("PKTR", 4 * HOSTS + SWITCHES * (RADIX + 1)), ("LFTR", SWITCHES),
                              ("GIR", 4 * HOSTS + SWITCHES), ("SWIR", SWITCHES), ("SMIR", 1),
                              ("MCMR", len(ENROLLED)), ("SR", len(ENROLLED)),
                              ("IIR", len(ENROLLED)), ("MFTR", LEAVES + 1)):
            with self.subTest(record):
                text = self.output("saquery", "--smkey", 1, record, host="node00020")
                self.assertEqual(len(re.findall(r"(?m)^\w[\w ]* dump:", text)), count, text[:300])
        self.assert_shows({"Class version": "2"}, "saquery", "CPI")
        self.assert_shows({"dlid": str(self.host), "rate": "0x90"},
                          "saquery", "--src-to-dst", f"{self.leaf}:{self.host}")

    def ask_server(self, program, *words):
        def is_served():
            done = self.fabric.run(program, *words, status=None)
            return done.returncode == 0 and "100%" not in done.stdout

        self.fabric.start(program, "-S", host="node00009", stdout=subprocess.DEVNULL)
        wait_for(is_served, f"{program}'s server")
        return self.output(program, *words, host="node00030")

    def test_ibping(self):
        self.assertIn("5 packets transmitted, 5 received",
                      self.ask_server("ibping", "-f", "-c5", self.host))

    def test_ibsysstat(self):
        self.assertIn("sysstat ping succeeded", self.ask_server("ibsysstat", self.host, "ping"))
        self.assertEqual(self.output("ibsysstat", self.host, "host").split(".")[0],
                         self.output("uname", "-n").strip().split(".")[0])

    def test_ibsrpdm(self):
        found = self.output("ibsrpdm")
        self.assertEqual(re.findall(r"port LID: +(\w+)", found), [f"{self.lid['node00005']:04x}"])
        self.assertRegex(found, r"service\[ +0\]: \w{16} / SRP.T10:\w{16}")

    def test_vendstat_is_refused_at_once(self):
        self.assertIn("status 0xc", self.fabric.run("vendstat", "-e", "-N", self.leaf,
                                                    status=255).stderr)

    def test_ibportstate_retrains_a_link(self):
        def far_end():
            fields = self.fabric.fields("smpquery", "-x", "-D", "PI", "0,1,3", 1)
            return fields["LinkState"], fields["LinkWidthActive"], fields["LinkSpeedExtActive"]

        self.fabric = self.enterContext(self.simulation("fattree2:4"))
        self.output("ibportstate", "-D", "0,1", 3, "width", 1, "espeed", 1)
        self.assertEqual(far_end(), ("Initialize", "4X", "25.78125 Gbps"))
        self.output("ibportstate", "-D", "0,1", 3, "reset")
        self.assertEqual(far_end(), ("Initialize", "1X", "14.0625 Gbps"))
        self.output("ibportstate", "-D", "0,1", 3, "disable")
        self.assert_shows({"LinkState": "Down", "PhysLinkState": "Polling"},
                          "smpquery", "-D", "PI", "0,1,4,2,3", 1)


class CurrentRelease(Debian):
    """Its programs have an RPATH, and ask for IBUMAD_1.4."""

    @staticmethod
    @contextlib.contextmanager
    def simulation(shape):
        programs = current_rdma_core() / "sbin"
        with simulation(shape) as fabric:
            fabric.env["PATH"] = f"{programs}:{fabric.env['PATH']}"
            assert " 65." in fabric.run("ibstat", "-V").stderr
            yield fabric

    def script(self, name, suffix=".sh"):
        return name + suffix

    def test_no_verbs_device_is_within_reach(self):
        listing = self.output(current_rdma_core() / "bin/ibv_devices")
        self.assertEqual(len(listing.splitlines()), 2, listing)


if __name__ == "__main__":
    unittest.main()
