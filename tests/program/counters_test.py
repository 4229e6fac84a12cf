"""`ibweave counters`, beside perfquery and ibqueryerrors."""
import json
import re
import unittest

from diagnosing import FabricCase, stock_fields
from support import ibweave

EDR_BYTES_PER_SECOND = 12.5e9


class Counters(FabricCase):
    def setUp(self):
        super().setUp()
        self.under_opensm("fattree2:4")

    def port(self, name, *flags):
        port, = self.json("counters", name, *flags)["ports"]
        return port

    def test_a_port_agrees_with_perfquery_in_64_bits_and_bytes(self):
        self.do("fault", "errors", "leaf01:1", "symbol_errors=70000", "xmit_discards=3")
        self.do("fault", "traffic", "many-to-one", "node00002")
        self.do("counters", "node00002", "-i", 0.05)
        self.do("fault", "traffic", "off")
        lid = self.lid("leaf01")
        ours, stock = self.port(f"{lid}:1"), stock_fields(self.stock("perfquery", "-x", lid, 1))
        self.assertEqual((ours["symbol_errors"], ours["xmit_discards"], ours["xmit_bytes"]),
                         (70000, int(stock["PortXmitDiscards"]), 4 * int(stock["PortXmitData"])))
        self.assertGreater(ours["xmit_bytes"], 1e8)

    def test_the_ports_with_errors_are_those_of_ibqueryerrors(self):
        for port in ("leaf01:1", "spine01:4", "node00005"):
            self.do("fault", "errors", port, "rcv_errors=12")
        report = self.json("counters", "--errors")
        stock = self.stock("ibqueryerrors", status=None)
        self.assertEqual(sorted(port["port"] for port in report["ports"]),
                         sorted(map(int, re.findall(r"port (\d+): \[PortRcvErrors == 12", stock))))
        self.assertEqual((len(report["ports"]), report["ports_read"]), (3, 32))

    def test_rates(self):
        self.do("fault", "traffic", "many-to-one", "node00002")
        rate = self.port("node00002", "-i", 0.3)["rcv_bytes_per_second"]
        self.assertTrue(0.3 < rate / EDR_BYTES_PER_SECOND < 1.1, rate)

    def test_the_live_view_ranks_the_sickest_and_the_busiest(self):
        self.do("fault", "traffic", "many-to-one", "node00002")
        self.do("fault", "errors", "leaf02:3", "symbol_errors=900")
        self.do("fault", "errors", "leaf03:3", "rcv_errors=500/s")
        text = self.do("counters", "--live", "-n", 2, "-i", 0.2, "--json").stdout
        frames = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([[port["name"] for port in frame["sickest"]] for frame in frames],
                         [["leaf03", "leaf02"]] * 2)
        self.assertEqual(frames[1]["busiest"][0]["peer"]["name"], "node00002 mlx5_0")

    def test_nothing_is_reset_unless_asked(self):
        for port in ("leaf01:1", "leaf01:2"):
            self.do("fault", "errors", port, "symbol_errors=5")
        self.do("counters")
        self.assertEqual(self.port("leaf01:1", "--reset", "errors")["symbol_errors"], 5)
        after = self.port("leaf01:1")
        self.assertEqual((after["symbol_errors"], self.port("leaf01:2")["symbol_errors"]), (0, 5))
        self.port("leaf01:1", "--reset", "all")
        self.assertLess(self.port(f"{after['lid']}:1")["xmit_bytes"], after["xmit_bytes"])

    def test_what_was_not_read_is_said(self):
        self.do("set", "lft", "leaf00", f"port.{self.lid('node00005')}=255")
        report = self.json("counters", status=1)
        self.assertEqual(([node["name"] for node in report["unread"]], report["ports_read"]),
                         (["node00005 mlx5_0"], 31))

    def test_bad_input(self):
        for words, cause in [(["--reset", "some"], "neither errors nor all"), (["-n", 2], "--live"),
                             (["--live", "--reset", "all"], "--reset"), (["0,1:9"], "last port"),
                             (["nowhere"], "nowhere"), (["-i", 0], "seconds")]:
            done = ibweave("counters", *words, "--fabric", "fattree2:4", status=2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
