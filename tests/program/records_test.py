"""`ibweave sa`, beside saquery, with OpenSM's SA and with ours."""
import json
import signal
import subprocess
import unittest

from diagnosing import FabricCase, stock_fields
from support import IBWEAVE, ibweave, ibweave_json

GROUP = "ff12:401b:ffff::ffff:ffff"


class UnderOurManager(FabricCase):
    def setUp(self):
        super().setUp()
        self.start_fabric()

    def start_fabric(self):
        self.under_ibweave("fattree2:4")

    def records(self, *words, **options):
        return self.json("sa", *words, **options)["records"]

    def test_tables_are_as_long_as_saquery_finds_them(self):
        for ours, theirs in [("node", "NodeRecord"), ("port", "PortInfoRecord"),
                             ("link", "LinkRecord"), ("switch", "SwitchInfoRecord"),
                             ("lft", "LFTRecord"), ("sm", "SMInfoRecord"),
                             ("guids", "GUIDInfoRecord"),
                             ("member", "MCMemberRecord")]:
            with self.subTest(ours):
                count = self.stock("saquery", theirs).count("Record dump:")
                self.assertEqual(len(self.records(ours)), count)
                self.assertGreater(count, 0)

    def test_fields_filter(self):
        node, = self.records("node", "description=leaf02")
        self.assertEqual(node["lid"], self.lid("leaf02"))
        self.assertEqual(len(self.records("node", "node_type=switch")), 6)
        self.assertEqual(self.records("node", "lid=999"), [])
        self.assertEqual(self.records("node", "lid=999", "--method", "get"), [])
        self.assertEqual([port["lid"] for port in self.records("port", "capability_mask=is_sm")],
                         [self.lid("@sm")])
        self.assertEqual(self.records("ClassPortInfo")[0]["class_version"], 2)

    def test_paths_by_name(self):
        lids = self.lid("node00002"), self.lid("node00005")
        stock = stock_fields(self.stock("saquery", "--src-to-dst", "%d:%d" % lids))
        for words in (["path", "slid=node00002", "dlid=node00005"],
                      ["path", "sgid=node00002", f"dgid={stock['dgid']}"],
                      ["multipath", "gid=node00002,node00005", "sgid_count=1", "dgid_count=1",
                       "numb_path=1"]):
            path, = self.records(*words)
            self.assertEqual((path["slid"], path["dlid"], path["sgid"]), (*lids, stock["sgid"]))
        self.assertEqual({path["slid"] for path in self.records("path")}, {self.lid("0")})

    def test_join_create_and_leave(self):
        joined, = self.records("join", f"mgid={GROUP}", host="node00003")
        self.assertEqual((joined["mlid"], joined["q_key"]), ("0xc000", "0x00000b1b"))
        self.assertIn(self.guid("node00003")[-4:], joined["port_gid"])
        self.do("sa", "leave", f"mgid={GROUP}", host="node00003")
        self.assertIn("refused", self.do("sa", "join", "mgid=ff12::77", status=1).stderr)
        self.do("sa", "create", "mgid=ff12::77")
        self.assertIn("ff12::77", self.stock("saquery", "-g"))
        self.do("sa", "leave", "mgid=ff12::77")
        self.assertEqual(self.records("member", "mgid=ff12::77"), [])

    def test_services(self):
        self.do("sa", "register", "service_id=0x77", "service_name=scratch")
        self.assertIn("scratch", self.stock("saquery", "-S"))
        self.assertEqual(self.records("service", "service_name=scratch")[0]["service_key"],
                         "hidden")
        self.do("sa", "unregister", "service_id=0x77")
        self.assertEqual(self.records("service"), [])

    def test_following_prints_events_and_ends_its_subscription(self):
        follower = self.fabric.start(IBWEAVE, "sa", "follow", "--json", "--for", 20,
                                     host="node00001",
                                     text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.assertIn("following", follower.stderr.readline())
        self.assertEqual(len(self.records("subscription")), 1)
        self.do("sa", "create", "mgid=ff12::77")
        event = json.loads(follower.stdout.readline())
        self.assertEqual((event["event"], event["details"]), ("group_created", {"gid": "ff12::77"}))
        follower.send_signal(signal.SIGINT)
        self.assertEqual(follower.wait(20), 0)
        self.assertEqual(self.records("subscription"), [])


class UnderOpenSM(UnderOurManager):
    def start_fabric(self):
        self.under_opensm("fattree2:4")

    def test_a_key_makes_it_trusted(self):
        self.assertIn("refused", self.do("sa", "pkeys", "lid=leaf01", status=1).stderr)
        self.assertTrue(self.records("pkeys", "lid=leaf01", "--key-file", self.write("key", "1\n")))


class Input(FabricCase):
    def test_lists(self):
        names = [each["name"] for each in ibweave_json("sa")["attributes"]]
        self.assertIn("PathRecord", names)
        for name in names:
            self.assertTrue(ibweave_json("sa", name, "--fields")["fields"])

    def test_bad_input(self):
        for words, cause in [(["PathRekord"], "did you mean 'PathRecord'"),
                             (["path", "dlidd=3"], "did you mean 'dlid'"),
                             (["path", "dlid=nowhere"], "nowhere"), (["path", "3"], "FIELD=VALUE"),
                             (["join", "mgid=ff12::zz"], "not a GID"),
                             (["PortCounters"], "ibweave get"), (["node", "-n1"], "follow"),
                             (["node", "--method", "Trap"], "the methods are")]:
            with self.subTest(words):
                done = ibweave("sa", *words, "--fabric", "fattree2:4", status=2)
                self.assertIn(cause, done.stderr)

    def test_no_manager(self):
        self.bare("fattree2:4")
        self.assertIn("no subnet manager", self.do("sa", "node", status=3).stderr)


if __name__ == "__main__":
    unittest.main()
