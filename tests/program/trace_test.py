"""`ibweave trace`, beside ibtracert."""
import random
import re
import unittest

from diagnosing import FabricCase, kinds
from support import ibweave, wait_for

GROUP = "ff12:401b:ffff::ffff:ffff"


def hops(leg):
    return [(hop["from"]["port"], hop["to"]["name"], hop["to"]["port"]) for hop in leg["hops"]]


class Paths(FabricCase):
    def stock_hops(self, *words):
        found = re.findall(r'(?m)^\[(\d+)\] -> .*?\[(\d+)\] .*"(.*)"',
                           self.stock("ibtracert", *words))
        return [(int(out), name, int(into)) for out, into, name in found]

    def test_both_directions_agree_with_ibtracert(self):
        seeded = random.Random(1)
        for start in (self.under_opensm, self.under_ibweave):
            start("fattree3:4")
            for _ in range(4):
                a, b = (f"node{n:05}" for n in seeded.sample(range(16), 2))
                lids = self.lid(a), self.lid(b)
                expected = self.stock_hops(*lids), self.stock_hops(*reversed(lids))
                self.assertGreaterEqual(len(expected[0]), 2)
                for ends in [(a, b), lids, (self.guid(a), self.guid(b))]:
                    trace = self.json("trace", *ends)
                    self.assertEqual((hops(trace["forward"]), hops(trace["back"])), expected)

    def test_a_bad_link_on_the_way_is_shown_and_judged(self):
        self.under_opensm("fattree2:4")
        self.do("fault", "errors", "leaf03:2", "symbol_errors=321")
        self.do("fault", "traffic", "many-to-one", "node00007")
        self.assertRegex(self.do("trace", "node00000", "node00007", status=1).stdout,
                         r"leaf03:2 +node00007 mlx5_0:1 +4X EDR +Active +symbol_errors=321")
        trace = self.json("trace", "node00000", "node00007", "-i", 0.05, status=1)
        self.assertEqual(list(kinds(trace)), ["high_errors", "congested_link"])
        self.assertGreater(trace["forward"]["hops"][-1]["from"]["xmit_bytes_per_second"], 1e9)

    def test_it_says_where_a_path_breaks(self):
        self.under_opensm("fattree2:4")
        lids = self.lid("node00002"), self.lid("node00007")
        way = self.json("trace", *lids)["forward"]["hops"]
        spine, down = way[2]["from"]["name"], way[2]["from"]["port"]

        def assert_breaks(cause, length, source=lids[0]):
            forward = self.json("trace", source, lids[1], status=1)["forward"]
            self.assertRegex(forward["outcome"], cause)
            self.assertEqual((forward["arrives"], len(forward["hops"])), (False, length))

        self.do("set", "port", "leaf03:2", "reset")
        assert_breaks('dropped at "leaf03":2 .* not Active', 4)
        assert_breaks('dropped at "leaf03":2 .* not Active', 4, source="node00002")
        self.do("fault", "mute", "node00007")
        assert_breaks('"leaf03":2 .* nothing answers', 3)
        self.do("fault", "unmute", "node00007")
        self.do("fault", "cut", f"{spine}:{down}")
        assert_breaks(f'"{spine}":{down} .* has no link', 2)
        self.do("set", "lft", spine, f"port.{lids[1]}=255")
        assert_breaks(f'dropped at "{spine}" .* no route', 2)
        self.do("set", "lft", spine, f"port.{lids[1]}=2")
        self.assertIn("loop", self.json("trace", *lids, status=1)["forward"]["outcome"])

    def test_multicast(self):
        for start in (self.under_ibweave, self.under_opensm):
            start("fattree2:4")
            for host in ("node00001", "node00002", "node00007"):
                self.do("sa", "join", f"mgid={GROUP}", host=host)
            wait_for(lambda: "2 receivers" in self.do("trace", "node00001", GROUP,
                                                      status=None).stdout,
                     "the tree")
            lids = self.lid("node00001"), self.lid("node00007")
            trace = self.json("trace", *lids, "--group", "0xc000")
            stock = re.findall(r'(?m)^\[\d+\] -> .*"(.*)"',
                               self.stock("ibtracert", "-m", "0xc000", *lids))
            self.assertEqual([name for _, name, _ in hops(trace["forward"])], stock)
            self.assertEqual(len(trace["back"]["hops"]), 4)
            self.assertIn("is not forwarded to",
                          self.do("trace", "node00001", "node00005", "-g", GROUP, status=1).stdout)

    def test_bad_input(self):
        for words, cause in [(["node00001", "node1"], "node1"), (["999", "0"], "LID 999"),
                             (["0", "ff12::5"], "knows no group"), (["0"], "usage"),
                             (["0", "node00001", "-g", "7"], "neither an MLID")]:
            self.assertIn(cause,
                          ibweave("trace", *words, "--fabric", "fattree2:4", status=2).stderr)
        self.bare("fattree2:4")
        self.assertIn("has no LID", self.do("trace", "0", "node00001", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
