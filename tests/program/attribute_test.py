"""`ibweave get` and `ibweave set`, beside smpquery and perfquery."""
import json
import select
import struct
import subprocess
import unittest

import umad
from diagnosing import FabricCase, stock_fields
from support import IBWEAVE, ibweave, ibweave_json, wait_for

DEVICE_MANAGEMENT = 0x06


class Getting(FabricCase):
    def test_values_agree_with_the_stock_programs(self):
        for start in (self.under_opensm, self.under_ibweave):
            start("fattree2:4")
            lid = self.lid("leaf01")
            self.do("fault", "errors", "leaf01:3", "symbol_errors=7", "xmit_discards=9")
            for ours, theirs, pairs in [
                (["port", "leaf01:3"], ["smpquery", "portinfo", lid, 3],
                 {"port_state": "LinkState", "link_width_active": "LinkWidthActive",
                  "neighbor_mtu": "NeighborMTU", "operational_vls": "OperVLs",
                  "hoq_life": "HoqLife", "port_physical_state": "PhysLinkState"}),
                (["NodeInfo", lid], ["smpquery", "nodeinfo", lid],
                 {"node_guid": "Guid", "num_ports": "NumPorts", "device_id": "DevId"}),
                (["switch_info", "0,1"], ["smpquery", "-D", "switchinfo", "0,1"],
                 {"linear_fdb_top": "LinearFdbTop", "life_time_value": "LifeTime"}),
                (["PortCounters", f"{lid}:3"], ["perfquery", lid, 3],
                 {"symbol_errors": "SymbolErrorCounter", "xmit_discards": "PortXmitDiscards"}),
            ]:
                got, stock = self.json("get", *ours), stock_fields(self.stock(*theirs))
                self.assertEqual({name: str(got[name]) for name in pairs},
                                 {name: stock[field] for name, field in pairs.items()})

    def test_every_listed_attribute_can_be_asked_for(self):
        self.under_opensm("fattree2:4")
        self.do("fault", "storage", "node00000")
        answered = set()
        for each in self.json("get")["attributes"]:
            name = f"{each['class']}.{each['name']}"
            self.assertIn("fields", ibweave_json("get", name))
            targets = {"smp": ["0,1:1", "0"], "perf": ["0,1:1"], "congestion": ["0,1", "0"],
                       "device": ["0"]}.get(each["class"], [])
            for target in targets:
                done = self.do("get", name, target, "--json", status=None)
                if done.returncode:
                    self.assertIn("refused", done.stderr)
                else:
                    self.assertIsInstance(json.loads(done.stdout), dict)
                    answered.add(name)
        self.assertLessEqual({"smp.VLArbitrationTable", "smp.SMInfo", "perf.ClassPortInfo",
                              "perf.PortVLXmitWaitCounters", "congestion.CongestionLog",
                              "device.IOControllerProfile", "device.ServiceEntries"}, answered)
        self.assertEqual(self.json("get", "NodeRecord", "@sm", f"lid={self.lid('leaf01')}",
                                   "description"), {"description": "leaf01"})

    def test_every_kind_of_name_finds_the_same_port(self):
        self.under_opensm("fattree2:4")
        node = self.json("get", "node", "node00003")
        lid = self.lid("node00003")
        for name in ("node00003 mlx5_0", node["port_guid"], node["node_guid"], lid, hex(lid),
                     "0,1,3,2,2"):
            self.assertEqual(self.json("get", "node", name), node)

    def test_no_manager_is_needed_but_for_a_lid(self):
        self.bare("fattree2:4")
        self.assertEqual(self.json("get", "port", "leaf01:1", "port_state",
                                   "link_speed_ext_active"),
                         {"port_state": "Init", "link_speed_ext_active": "EDR"})
        self.assertIn("no subnet manager", self.do("get", "PortCounters", "0", status=3).stderr)

    def test_a_lid_or_a_guid_scans_nothing(self):
        self.under_opensm("fattree2:4")
        lid, guid = self.lid("node00003"), self.guid("node00003")

        def packets_to_bystander():
            return self.json("get", "PortCountersExtended", f"{leaf}:2")["xmit_pkts"]

        leaf = self.lid("leaf03")
        before = packets_to_bystander()
        for name in (lid, guid):
            for words in (["get", "port", name], ["counters", name], ["trace", "0", name],
                          ["set", "led", name, "led_mask=1"], ["sa", "path", f"dgid={name}"]):
                self.do(*words)
        self.assertEqual(packets_to_bystander(), before)
        self.do("get", "port", "node00003")
        self.assertGreater(packets_to_bystander(), before)

    def test_bad_input(self):
        for words, cause in [
            (["get", "PortInof", "0"], "did you mean 'PortInfo'"),
            (["get", "port", "0", "port_stat"], "did you mean 'port_state'"),
            (["get", "lft", "0,1", "blok=1"], "did you mean 'block'"),
            (["get", "port", "leaf1"], "leaf01"),
            (["get", "port", "0,1:9"], "its last port is 4"),
            (["get", "port", "0", "lid=4"], "ibweave set"),
            (["get", "PortCounters", "leaf01"], ":PORT"),
            (["get", "REQ", "0"], "ibweave decode"),
            (["set", "port", "leaf01:1", "hoq_lif=3"], "did you mean 'hoq_life'"),
            (["set", "port", "leaf01:1", "hoq_life=99"], "the most is 31"),
            (["set", "port", "leaf01:1", "off"], "disable, enable or reset"),
            (["set", "port", "leaf01:1"], "nothing to change"),
            (["set", "PortCounters", "leaf01:1", "rcv_errors=5"], "only be set to 0"),
            (["set", "member", "@sm", "sl=1"], "ibweave sa"),
        ]:
            with self.subTest(words):
                self.assertIn(cause, ibweave(*words, "--fabric", "fattree2:4", status=2).stderr)


class Setting(FabricCase):
    def setUp(self):
        super().setUp()
        self.under_opensm("fattree2:4")

    def changed(self, attribute, target, *assignments):
        before = self.json("get", attribute, target)
        report = self.json("set", attribute, target, *assignments)
        after = self.json("get", attribute, target)
        return report["changes"], {name for name in after if after[name] != before[name]}

    def test_it_shows_before_and_after_and_touches_nothing_else(self):
        self.assertEqual(self.changed("port", "leaf01:3", "hoq_life=11"),
                         ([{"field": "hoq_life", "before": 18, "after": 11}], {"hoq_life"}))
        stock = stock_fields(self.stock("smpquery", "portinfo", self.lid("leaf01"), 3))
        self.assertEqual((stock["HoqLife"], stock["LinkState"]), ("11", "Active"))
        self.do("set", "port", "leaf01:1", "reset")
        self.assertEqual(self.changed("switch", "leaf01", "life_time_value=9")[1],
                         {"life_time_value"})
        self.assertEqual(self.json("get", "switch", "leaf01")["port_state_change"], 1)
        self.assertEqual(self.changed("vlarb", "leaf01:3", "entry.2.weight=7")[0][0]["after"], 7)

    def test_one_counter_is_cleared_alone(self):
        self.do("fault", "errors", "leaf01:1", "symbol_errors=7", "rcv_errors=8", "xmit_wait=9",
                "link_downed=3")
        for attribute, counter in [("PortCounters", "rcv_errors"), ("PortCounters", "xmit_wait"),
                                   ("PortCountersExtended", "link_downed")]:
            self.assertEqual(self.changed(attribute, "leaf01:1", f"{counter}=0")[1]
                             - {"xmit_data", "rcv_data", "xmit_pkts", "rcv_pkts",
                                "unicast_xmit_pkts", "unicast_rcv_pkts"}, {counter})

    def test_disable_enable_and_reset(self):
        def state():
            return stock_fields(self.stock("smpquery", "-D", "portinfo", "0,1", 2))["PhysLinkState"]

        self.assertIn("already", self.do("set", "port", "leaf00:2", "enable").stderr)
        self.assertEqual(self.json("get", "port", "leaf00:2")["port_state"], "Active")
        self.do("set", "port", "leaf00:2", "disable")
        self.assertEqual(state(), "Disabled")
        self.do("set", "port", "leaf00:2", "enable")
        wait_for(lambda: state() == "LinkUp", "the link")
        self.do("set", "port", "leaf02:2", "reset")
        self.assertEqual(self.json("get", "PortCounters", "leaf02:2")["link_downed"], 1)

    def test_it_does_not_cut_its_own_path_unless_forced(self):
        lid, own = self.lid("leaf01"), self.lid("0")
        way_back = self.json("get", "lft", lid, "port")["port"][own]
        way_in = self.json("get", "node", lid)["local_port_num"]
        for words in (["port", "0", "disable"], ["port", "leaf00:1", "reset"],
                      ["port", "0,1,3:1", "port_state=Down"], ["port", "leaf00", "disable"],
                      ["port", "0,1,3,1,4,1:3", "disable"],
                      ["port", f"{lid}:{way_back}", "disable"],
                      ["port", f"{lid}:{way_in}", "disable"], ["port", lid, "lid=99"],
                      ["lft", lid, f"port.{own}=1"], ["switch", lid, "linear_fdb_top=0"],
                      ["port", "leaf01", "m_key=5"]):
            with self.subTest(words):
                self.assertIn("--force", self.do("set", *words, status=2).stderr)
        self.do("check")
        self.do("set", "port", "0,1,3:1", "disable", "--force", status=None)
        self.assertEqual(self.json("get", "port", "0,1:3")["port_state"], "Down")

    def test_a_value_that_is_not_taken_is_a_failure(self):
        self.assertIn("did not take the new vl_cap",
                      self.do("set", "port", "leaf01:1", "vl_cap=VL0", status=1).stderr)
        self.assertIn("refused",
                      self.do("set", "port", "leaf01:1", "port_state=Init", status=1).stderr)

    def test_a_test_trap_reaches_the_manager(self):
        lid = self.lid("node00002")
        self.do("set", "trap", "@sm", "trap_number=129", "lid=77", "port=3", host="node00002")
        wait_for(lambda: "num:129" in self.fabric.opensm_log(), "the trap")
        self.assertIn(f"from LID:{lid}", self.fabric.opensm_log())


class Redirects(FabricCase):
    """A program on node00001 serves device management, by sending the asker elsewhere."""

    def get_redirected(self, to, qp):
        port = umad.Port(self.fabric, "node00001")
        try:
            agent = port.register(DEVICE_MANAGEMENT, umad.GET)
            asking = self.fabric.start(IBWEAVE, "get", "IOUnitInfo", port.lid, text=True,
                                       stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            # A reply that comes late is asked for again.
            while asking.poll() is None:
                if not select.select([port.fd], [], [], 0.05)[0]:
                    continue
                request = port.receive()
                reply = bytearray(request.mad)
                struct.pack_into(">BH", reply, 3, umad.GET_RESPONSE, 0x0002)
                struct.pack_into(">HHII", reply, 64 + 28, self.lid(to), 0xffff, qp, 0x80010000)
                port.send(agent, bytes(reply), lid=request.lid)
            return asking.communicate(timeout=30)[0], asking.returncode
        finally:
            port.close()

    def test_a_redirect_is_followed_once(self):
        self.brought_up("fattree2:4")
        self.do("fault", "storage", "node00002")
        direct = self.do("get", "IOUnitInfo", "node00002").stdout
        for qp in (1, 0):
            self.assertEqual(self.get_redirected("node00002", qp), (direct, 0))
        said, status = self.get_redirected("node00001", 1)
        self.assertIn("refused: redirected", said)
        self.assertEqual(status, 1)


class Keys(FabricCase):
    def test_keys_are_used_kept_and_hidden(self):
        key = self.write("key", "0x1234abcd5678\n")
        key.chmod(0o600)
        for level in (1, 2):
            self.under_opensm("fattree2:2",
                              config=f"m_key 0x1234abcd5678\nm_key_protection_level {level}")
            lid = self.json("get", "port", "leaf01", "--keys", key)["lid"]
            for target, flag in [("leaf01", "--keys"), (lid, "--keys"), (lid, "--key-file")]:
                done = self.do("set", "port", target, "subnet_timeout=9", flag, key)
                done = self.do("get", "port", target, flag, key)
                self.assertNotIn("abcd", done.stdout)
                self.assertEqual(self.json("get", "port", target, flag, key,
                                           "--show-keys")["m_key"],
                                 "0x00001234abcd5678")
            self.do("check", "--keys", key)
            self.do("trace", "0", lid, "--keys", key)

    def test_a_missing_key_is_named_as_a_cause(self):
        self.under_opensm("fattree2:2", config="m_key 0x1234\nm_key_protection_level 2")
        for words, status in [(["check"], 3), (["get", "port", "0"], 3),
                              (["get", "port", "0,1"], 1)]:
            self.assertIn("M_Key", self.do(*words, status=status).stderr)


if __name__ == "__main__":
    unittest.main()
