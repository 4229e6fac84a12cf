"""`ibweave check`: each kind of finding is planted, and must be named."""
import os
import random
import re
import signal
import unittest

from diagnosing import IDLE, FabricCase, kinds
from support import ibweave, ibweave_json, shared, wait_for

GROUP = "ff12:401b:ffff::ffff:ffff"


class Checking(FabricCase):
    def check(self, *flags, status=1):
        return kinds(self.json("check", "--interval", 0.05, *flags, status=status))

    def assert_finds(self, kind, *parts, alone=True, status=1, flags=()):
        found = self.check(*flags, status=status)
        self.assertIn(kind, found)
        if alone:
            self.assertEqual(list(found), [kind])
        for part in parts:
            self.assertIn(part, found[kind][0]["message"])
        self.assertTrue(found[kind][0]["fix"])
        return found[kind]


class Sound(Checking):
    def test_a_sound_fabric_gives_a_short_summary(self):
        for start in (self.under_opensm, self.under_ibweave):
            start("fattree2:6,sharp")
            self.do("fault", "cut", "node00004")
            wait_for(lambda: self.do("check", status=None).returncode == 0, "the sweep")
            text = self.do("check").stdout
            self.assertIn("result: sound", text)
            self.assertLess(len(text.splitlines()), 12)

    def test_every_shape_is_sound_under_our_manager(self):
        for shape in ("fattree3:6", "dragonfly+:6:3", "torus:2:4:4", "hyperx:2:3:3",
                      "random:2:9:4"):
            with self.subTest(shape):
                self.assertEqual(ibweave_json("check", "--fabric", shape)["findings"], [])

    def test_real_fabrics_raise_only_what_their_files_show(self):
        true_alarms = {
            "ibtopotool-1.topo": {"slow_link": 2},  # 1X links
            "ibtopotool-3.topo": {"looped_cable": 3},
            "ufm-lab-small.topo": {"looped_cable": 2},
            "plafrim.ports": {"slow_link": 1},  # SDR between QDR switches
            "loginoff-cluster.topo": {"few_uplinks": 1},
            "selene-compute-hdr.topo": {"few_uplinks": 13},
            "selene-storage-hdr.topo": {"few_uplinks": 4},
            "topograph-ndr.topo": {"few_uplinks": 12},
            "ufm-cs8500-putty-hdr.topo": {"few_uplinks": 5},
        }
        for path in shared("data/topologies").iterdir():
            with self.subTest(path.name):
                expected = true_alarms.get(path.name, {})
                is_faulty = bool(expected.keys() - {"looped_cable"})
                report = ibweave_json("check", "--fabric", path, "-i0", status=int(is_faulty))
                found = kinds(report)
                self.assertNotIn("Aggregation Node", str(report["master"]))
                self.assertEqual({kind: len(cases) for kind, cases in found.items()}, expected)
                for case in found.get("few_uplinks", []):
                    self.assertIn("is down, where a peer reaches", case["message"])

    def test_a_real_fabric_with_the_tables_that_it_really_had(self):
        lines = []
        for path in shared("data/routes/avakas-ibroute").iterdir():
            text = path.read_text()
            lid, guid = re.search(r"switch Lid (\d+) guid (\w+)", text).groups()
            lines += [f"Unicast lids [0-999] of switch Lid {lid} guid {guid} ('x'):"]
            lines += [f"{entry} # portguid {owner}: 'x'"
                      for entry, owner in re.findall(r"(?m)^(0x\w+ \d+) .*portguid (\w+)", text)]
        self.under_opensm(shared("data/topologies/avakas.ports"), "-R", "file", "-U",
                          self.write("tables", "\n".join(lines) + "\n"))
        self.assertIn("file tables configured", self.fabric.opensm_log())
        self.assertEqual(self.check(status=0), {})

    def test_it_changes_nothing(self):
        self.under_opensm("fattree2:4")
        self.do("fault", "errors", "leaf01:3", "symbol_errors=500")
        first = self.check()
        self.assertEqual((list(first), self.check()), (["high_errors"], first))


class Links(Checking):
    def setUp(self):
        super().setUp()
        self.opensm = self.under_opensm("fattree2:8")

    def test_slow_link_has_both_ends(self):
        self.do("fault", "degrade", "leaf01:5", "1x")
        case, = self.assert_finds("slow_link", "1X EDR", "support 4X EDR", alone=False)
        self.assertEqual({(end["node"], end["port"]) for end in case["ends"]},
                         {("leaf01", 5), ("spine00", 2)})

    def test_not_active(self):
        self.do("set", "port", "leaf01:1", "reset")
        self.assert_finds("not_active", '"leaf01":1', '"node00004 mlx5_0":1', "Init")

    def test_many_alike_are_folded_and_the_worst_come_first(self):
        for leaf in range(8):
            self.do("fault", "errors", f"leaf0{leaf}:2", f"symbol_errors={100 + leaf}")
        self.do("set", "port", "leaf01:1", "reset")
        text = self.do("check", "--interval", 0, status=1).stdout
        self.assertRegex(text, r"(?s)error: links that are not Active.*warning: .*high \(8\)")
        self.assertEqual(re.findall(r"symbol_errors (\d+)", text), "107 106 105 104 103".split())
        self.assertIn("and 3 more alike", text)
        self.assertEqual(self.do("check", "--all", "-i0", status=1).stdout.count("symbol_err"), 8)

    def test_silent_node(self):
        self.do("fault", "mute", "node00005")
        self.assert_finds("silent_node", '"leaf01":2')

    def test_no_link(self):
        self.do("fault", "cut", "node00000")
        self.assert_finds("no_link", "node00000", alone=False)

    def test_few_uplinks(self):
        self.do("fault", "cut", "leaf03:6")
        self.assert_finds("few_uplinks", '"leaf03"', "has 3 uplinks", "spine01", alone=False)

    def test_mismatches(self):
        self.do("set", "port", "leaf01:1", "neighbor_mtu=512")
        self.assert_finds("mtu_mismatch", '"leaf01":1', "512")
        self.do("set", "port", "leaf02:1", "operational_vls=VL0-1")
        self.assert_finds("vl_mismatch", '"leaf02":1', alone=False)

    def test_pkey_mismatch(self):
        self.do("set", "pkeys", "node00004", "p_key.1=0x8007")
        self.assert_finds("pkey_mismatch", "node00004", "0x8007")
        self.do("set", "pkeys", "node00004", "p_key=0,0")
        self.assert_finds("pkey_mismatch", "lacks the default partition", alone=False)

    def test_duplicate_lid(self):
        self.do("set", "port", "node00004", f"lid={self.lid('node00009')}")
        self.assert_finds("duplicate_lid", "node00004", "node00009", alone=False)

    def test_wrong_master(self):
        self.do("set", "port", "node00004", "master_sm_lid=999")
        self.assert_finds("wrong_master", "node00004", "999")

    def test_counters(self):
        for fault, kind, evidence in [("rcv_errors=50", "high_errors", "rcv_errors 50"),
                                      ("symbol_errors=2000/s", "rising_errors", "symbol_errors +"),
                                      ("link_downed=1000/s", "flapping_link", "link_downed +")]:
            self.do("fault", "errors", "leaf01:5", fault)
            self.assert_finds(kind, '"leaf01":5', '"spine00":2', evidence, alone=False)

    def test_the_advice_for_old_counts_clears_them(self):
        for kind, fault in [("high_errors", "rcv_errors=50"),
                            ("stuck_counter", f"symbol_errors={2**64 - 1}")]:
            self.do("fault", "errors", "leaf01:5", fault)
            advice = re.search("`ibweave (.*)`", self.assert_finds(kind)[0]["fix"])[1]
            self.do(*advice.replace("PORT", "leaf01:5").split())
            self.assertEqual(self.check(status=0), {})

    def test_congestion(self):
        self.do("fault", "traffic", "many-to-one", "node00009")
        self.assert_finds("congested_link", "xmit_wait +")

    def test_lost_route(self):
        lid = self.lid("node00009")
        for port, cause in [(255, "has no route"), (1, "does not have that LID")]:
            self.do("set", "lft", "leaf01", f"block={lid // 64}", f"port.{lid % 64}={port}")
            self.assert_finds("lost_route", '"leaf01"', "node00009", cause)

    def test_broken_multicast(self):
        for host in ("node00001", "node00005", "node00006"):
            self.do("sa", "join", f"mgid={GROUP}", host=host)
        wait_for(lambda: self.do("check", status=None).returncode == 0, "the tree")
        self.do("set", "mft", "leaf01", "port_mask.0=0x000c")
        self.assert_finds("broken_multicast", "MLID 0xc000 does not join")
        self.do("set", "mft", "leaf01", "port_mask.0=0x01ec")
        for spine in range(4):
            self.do("set", "mft", f"spine0{spine}", "port_mask.0=0x0006")
            self.do("set", "switch", f"spine0{spine}", "multicast_fdb_top=0xc000")
        self.do("set", "mft", "leaf00", "port_mask.0=0x01e0")
        messages = " ".join(case["message"] for case in self.check()["broken_multicast"])
        self.assertIn("ring", messages)
        self.assertIn('not forwarded to 1 of its 3 members, such as "node00001', messages)

    def test_silent_manager(self):
        os.kill(self.opensm.pid, signal.SIGSTOP)
        self.assert_finds("silent_manager", "node00000", alone=False)


class Fabrics(Checking):
    def test_no_master(self):
        self.bare("fattree2:4")
        found = self.check()
        self.assertEqual(list(found), ["no_master", "not_active", "unchecked"])
        self.assertEqual(len(found["not_active"]), 16)

    def test_two_masters(self):
        self.under_opensm("fattree2:4")
        self.fabric.start_opensm(host="node00007", config=f"{IDLE}\nsm_key 0x77")
        self.assert_finds("two_masters", "node00000", "node00007", alone=False)

    def test_duplicate_guid_and_looped_cable(self):
        self.bare(self.write("net", """
            Hca 1 "a"\n[1] "top"[1]\ncaguid=0x50\nHca 1 "b"\n[1] "top"[2]
            caguid=0x50\nHca 1 "c"\n[1] "top"[3]
            Switch 5 "top"\n[1] "a"[1]\n[2] "b"[1]\n[3] "c"[1]\n[4] "top"[5]\n[5] "top"[4]"""))
        self.assert_finds("duplicate_guid", '"top":2', '"top":3', alone=False)
        self.assert_finds("looped_cable", '"top":4', '"top":5', alone=False)

    def test_a_limit_on_one_link_is_a_fault_and_on_most_a_choice(self):
        def hold_back(*ports):
            for port in ports:
                self.do("set", "port", port, "link_width_enabled=1X", "reset")
            self.do("sm", "--once", "--state", self.folder / "state")

        self.bare("torus:4:2")
        hold_back("sw-1:1")
        self.assertIn('no more is enabled on "sw-1":1', self.check()["slow_link"][0]["fix"])
        hold_back("sw-1:2", "sw-1:3", "sw-1:4", "sw-0:2", "sw-0:3")
        self.assert_finds("limited_links", "6 of 10 links", alone=False)
        self.assertNotIn("slow_link", self.check())

    def test_credit_loop(self):
        self.under_opensm("torus:1:6", "-R", "minhop")
        self.assert_finds("credit_loop", "6 links", '"sw-0"')

    def test_lanes_that_break_a_loop_are_believed_until_they_are_merged(self):
        self.under_opensm("torus:1:6", "-R", "dfsssp", "-Q")
        self.assertEqual(self.check(status=0), {})
        self.assert_finds("sampled_paths", "of the 36 paths", status=0, flags=["--paths", 20])
        for switch in range(6):
            for way_in, way_out in [(2, 3), (3, 2), (1, 2), (1, 3)]:
                self.do("set", "sl2vl", f"sw-{switch}:{way_out}", f"input_port={way_in}",
                        "vl=0,0,0,0,0,0,0,0")
        self.assert_finds("credit_loop", "on virtual lane 0")

    def test_what_concerns_only_switches_is_a_note(self):
        self.under_opensm("fattree3:4", "-R", "ftree")
        self.assert_finds("switch_route", "has no route", status=0, alone=False)
        self.under_opensm("fattree3:4", "-R", "minhop")
        self.assert_finds("switch_loop", "ring", status=0)


class Expected(Checking):
    def setUp(self):
        super().setUp()
        self.under_opensm("fattree2:4")
        self.saved = self.write("saved.topo", self.do("discover").stdout)
        self.rows = [[link["node"], link["port"], link["peer"].split()[0], link["peer_port"]]
                     for link in self.json("discover")["links"]]

    def table(self, rows=None, separator=","):
        return "".join(separator.join(map(str, row)) + "\n" for row in rows or self.rows)

    def fixes(self, plan):
        cabling = ("missing_device", "missing_cable", "swapped_cables", "moved_cable",
                   "extra_cable", "replaced_device")
        return {kind: [case["fix"] for case in cases]
                for kind, cases in self.check("--expect", plan, status=None).items()
                if kind in cabling}

    def assert_told(self, kind, fix):
        for plan in (self.saved, self.write("plan.csv", self.table())):
            fixes = self.fixes(plan)
            self.assertEqual({kind: len(fixes[kind]) for kind in fixes}, {kind: 1})
            self.assertRegex(fixes[kind][0], fix)

    def test_swapped(self):
        self.do("fault", "swap", "leaf01:1", "leaf02:2")
        self.assert_told("swapped_cables", 'swap the cables in "leaf0[12]":. and "leaf0[12]":.')

    def test_the_moves_that_it_tells_mend_random_miscabling(self):
        seeded = random.Random(1)
        ports = [f"leaf0{leaf}:{port}" for leaf in range(4) for port in range(1, 5)][1:]
        for _ in range(4):
            chosen = seeded.sample(ports, 4)
            self.do("fault", "swap", *chosen[:2])
            self.do("fault", "swap", *chosen[2:])
            self.do("set", "port", "0", "port_state=Down", "--force")  # no waiting for counters
            for fix in self.fixes(self.saved)["swapped_cables"]:
                self.do("fault", "swap", *map(":".join, re.findall(r'"(.*?)":(\d+)', fix)))
            self.assertEqual(self.fixes(self.saved), {})

    def test_missing_cable(self):
        self.do("fault", "cut", "leaf01:3")
        self.assert_told("missing_cable", 'plug a cable into (?=.*"leaf01":3)(?=.*"spine00":2)')

    def test_missing_device(self):
        self.do("fault", "off", "node00003")
        self.assert_told("missing_device", 'power "node00003.* "leaf01":2')

    def test_moved(self):
        self.do("fault", "off", "node00003")
        self.do("fault", "swap", "leaf01:1", "leaf01:2")
        self.assertEqual(self.fixes(self.saved)["moved_cable"],
                         ['move the cable from "leaf01":2 to "leaf01":1'])

    def test_extra(self):
        fixes = self.fixes(self.write("plan", self.table(self.rows[1:])))
        self.assertEqual(list(fixes), ["extra_cable"])

    def test_replaced(self):
        text = self.saved.read_text()
        guid = re.search(r'"H-0*(\w+)0"\s+# "node00003', text)[1]
        case, = self.assert_finds("replaced_device", "node00003",
                                  flags=["--expect",
                                         self.write("old", text.replace(guid, "1" * 12))])
        self.assertEqual(case["ends"][0]["node"], "node00003 mlx5_0")

    def test_a_plan_as_spreadsheets_save_it(self):
        self.do("fault", "swap", "leaf01:1", "leaf02:2")
        clean = self.fixes(self.write("clean", self.table()))
        heading = "From,Port,To,Port\n"
        for name, text in {
            "heading": heading + self.table(),
            "title": "Hall 2 cabling,,,\n,,,\n" + heading + self.table() + ",,,\n\n",
            "bom and crlf": "\ufeff" + self.table().replace("\n", "\r\n"),
            "semicolons": self.table(separator=";"),
            "tabs": self.table(separator="\t"),
            "quotes": self.table([[f'"{cell}"' for cell in row] for row in self.rows]),
            "blanks": self.table(separator=" , "),
            "capitals": self.table().upper(),
            "more columns": "Rack," + heading[:-1] + ",Length\n"
                            + self.table([["r1", *row, "3 m"] for row in self.rows]),
            "both ways": self.table(self.rows + [row[2:] + row[:2] for row in self.rows]),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.fixes(self.write("plan", text)), clean)

    def test_a_faulty_plan_is_refused_by_line_and_cause(self):
        for row, cause in [("leaf01,x,spine00,1", '"x", not a port number'),
                           ("leaf01,1,spine00", "column 4 is empty"),
                           ("leaf01,9,elsewhere,1", "has no port 9"),
                           ("leaf01,1,elsewhere,1", "already has another cable"),
                           ('"leaf01,1,a,1', "never closed")]:
            with self.subTest(row):
                plan = self.write("plan", self.table() + row + "\n")
                said = self.do("check", "--expect", plan, status=2).stderr
                self.assertIn(f"{plan}:17: ", said)
                self.assertIn(cause, said)
        self.assertIn("holds no cable",
                      ibweave("check", "--expect", self.write("empty", ""), status=2).stderr)


if __name__ == "__main__":
    unittest.main()
