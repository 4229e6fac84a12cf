"""What `ibweave monitor` collects, as faults strike a simulated fabric."""
import json
import os
import random
import re
import unittest

from diagnosing import FabricCase
from monitoring import monitor, value_of
from support import wait_for

SHAPE = "fattree2:4"  # leaf00 to leaf03 have two hosts each, and spine00 and spine01 above them
SENT = "infiniband_port_transmit_bytes_total"


class MonitorCase(FabricCase):
    def watch(self, *flags):
        self.monitor = self.enterContext(monitor("--interval", 0.03, *flags, env=self.fabric.env))
        self.guids = {node["name"].split()[0]: node["guid"]
                      for node in self.monitor.api("fabric")["nodes"]}

    def metric(self, name, place, **labels):
        node, _, port = place.partition(":")
        return value_of(self.monitor.metrics().get(name, []), guid=self.guids[node],
                        **({"port": port} if port else {}), **labels)

    def await_metric(self, name, place, value, **labels):
        wait_for(lambda: self.metric(name, place, **labels) == value, f"{name} {place} {value}")

    def await_finding(self, kind):
        return wait_for(lambda: self.monitor.findings().get(kind), kind)

    def await_no_finding(self, kind):
        wait_for(lambda: kind not in self.monitor.findings(), f"the end of {kind}")

    def port(self, name, number):
        return self.monitor.api("node", {"guid": self.guids[name]})["ports"][number - 1]


class Collection(MonitorCase):
    def test_every_end_has_its_series_under_opensm_and_nothing_is_written(self):
        self.under_opensm(SHAPE)
        self.do("fault", "errors", "leaf01:3", "symbol_errors=7", "xmit_data=5000000000")
        self.watch()
        self.monitor.pass_rounds(3)
        metrics = self.monitor.metrics()
        for name in ("infiniband_port_up", "infiniband_port_info", SENT):
            self.assertEqual(len(metrics[name]), 32)
        self.assertEqual({value for _, value in metrics["infiniband_port_up"]}, {1})
        self.assertEqual(sorted({value for _, value in metrics["infiniband_port_errors_total"]}),
                         [0, 7])
        stock = self.fabric.fields("perfquery", "-x", self.lid("leaf01"), 3)
        self.assertAlmostEqual(self.metric(SENT, "leaf01:3"), 4 * int(stock["PortXmitData"]),
                               delta=1e6)
        self.assertEqual(self.fabric.fields("perfquery", self.lid("leaf01"), 3)
                         ["SymbolErrorCounter"], "7")
        self.assertEqual(self.monitor.findings(), {})
        self.assertEqual(self.monitor.events(), "")

    def test_a_link_that_is_cut_keeps_its_series(self):
        self.under_ibweave(SHAPE)
        self.watch()
        before = {name: len(series) for name, series in self.monitor.metrics().items()}
        for place, kind in (("leaf02:3", "link_down"), ("leaf03:1", "host_down")):
            self.do("fault", "cut", place)
            self.await_metric("infiniband_port_up", place, 0)
            self.assertEqual(len(self.await_finding(kind)), 1)
        self.monitor.pass_rounds()
        metrics = self.monitor.metrics()
        self.assertEqual({name: len(series) for name, series in metrics.items()}, before)
        self.assertEqual(sum(not up for _, up in metrics["infiniband_port_up"]), 4)
        self.assertEqual(self.metric("infiniband_port_link_downed_total", "leaf02:3"), 1)
        self.assertEqual(value_of(metrics["infiniband_findings"], kind="link_down"), 1)
        for place in ("leaf02:3", "leaf03:1"):
            self.do("fault", "plug", place)
            self.await_metric("infiniband_port_up", place, 1)
        self.await_metric("infiniband_port_counters_fresh", "node00006:1", 1)
        self.assertRegex(self.monitor.events(), r"(?s)is up, at 4X.*went down")

    def test_a_link_is_forgotten_in_the_end(self):
        self.under_ibweave(SHAPE)
        self.watch("--forget", 0.2)
        self.do("fault", "off", "node00006")
        self.await_metric("infiniband_port_up", "leaf03:1", None)
        self.assertIsNone(self.metric("infiniband_node_up", "node00006"))

    def test_a_switch_that_goes_and_is_rebooted(self):
        self.under_ibweave(SHAPE)
        self.do("fault", "traffic", "uniform", "load=10")
        self.watch()
        self.do("fault", "off", "leaf02")
        self.assertIn("leaf02", self.await_finding("switch_gone")[0]["text"])
        self.assertEqual(self.metric("infiniband_node_up", "node00004"), 0)
        self.assertIsNone(self.metric(SENT, "node00004:1"))
        self.do("fault", "on", "leaf02")
        self.await_metric("infiniband_port_counters_fresh", "node00004:1", 1)
        self.await_no_finding("switch_gone")
        self.await_no_finding("not_active")

    def test_a_flap_and_a_swap_between_two_rounds(self):
        self.under_ibweave(SHAPE)
        self.watch("--interval", 1)
        self.do("fault", "swap", "leaf01:1", "leaf02:2")
        self.do("fault", "flap", "leaf03:3", "period=20ms")
        wait_for(lambda: self.metric("infiniband_port_info", "leaf01:1",
                                     peer_guid=self.guids["node00005"]), "the new peer")
        wait_for(lambda: "leaf03" in str(self.monitor.findings().get("flapping_link")), "the flap")

    def test_quiet_is_counted_from_the_last_flap(self):
        self.under_ibweave(SHAPE)
        self.watch("--quiet", 1)
        self.do("fault", "errors", "leaf01:3", "link_downed=1")
        self.await_finding("flapping_link")
        self.monitor.pass_rounds(15)
        second = self.monitor.api("status")["time"]
        self.do("fault", "errors", "leaf01:3", "link_downed=1")
        self.monitor.pass_rounds()
        self.await_no_finding("flapping_link")
        self.assertGreater(self.monitor.api("fabric")["time"] - second, 1)

    def test_a_reset_and_a_full_counter_make_no_spike(self):
        self.under_ibweave(SHAPE)
        self.do("fault", "errors", "leaf01:3", "xmit_data=900000000000", "rcv_errors=9")
        self.watch()
        self.fabric.run("perfquery", "-x", "-R", self.lid("leaf01"), 3)
        self.monitor.pass_rounds()
        self.assertLess(self.metric(SENT, "leaf01:3"), 1e7)
        self.assertLess(max(filter(None, self.port("leaf01", 3)["history"]
                                   ["xmit_bytes_per_second"]), default=0), 1e8)
        self.assertNotIn("rising_errors", self.monitor.findings())

    def test_changed_lids_do_not_bring_another_ports_counters(self):
        self.brought_up(SHAPE)
        self.do("fault", "errors", "node00003", "symbol_errors=5")
        self.watch()
        old = [self.lid(name) for name in ("node00002", "node00003")]
        self.write("guid2lid", "".join(f"{self.guid(name)} {lid:#x} {lid:#x}\n" for name, lid
                                       in (("node00002", old[1]), ("node00003", old[0]))))
        for name, lid in (("node00002", 100), ("node00003", old[0]), ("node00002", old[1])):
            self.do("set", "port", name, f"lid={lid}")
        self.do("sm", "--once", "--state", self.folder / "new", "--guid2lid",
                self.folder / "guid2lid")
        self.assertEqual(self.lid("node00002"), old[1])
        self.monitor.pass_rounds()
        self.await_metric("infiniband_port_errors_total", "node00003:1", 5, kind="symbol_errors")
        self.await_metric("infiniband_port_errors_total", "node00002:1", 0, kind="symbol_errors")
        self.assertNotIn("rising_errors", self.monitor.findings())
        self.assertIn(f"has LID {old[1]}", self.monitor.events())

    def test_a_silent_node_is_marked_and_its_values_withheld(self):
        self.under_ibweave(SHAPE)
        self.watch()
        self.do("fault", "mute", "node00005")
        self.await_metric("infiniband_node_up", "node00005", 0)
        self.assertIsNone(self.metric(SENT, "node00005:1"))
        self.assertEqual(self.metric("infiniband_port_up", "node00005:1"), 1)
        self.assertEqual(self.port("node00005", 1)["reading"], "does not answer")
        self.assertIsNone(self.port("node00005", 1)["xmit_bytes_per_second"])
        self.await_finding("silent_node")
        self.do("fault", "unmute", "node00005")
        self.await_metric("infiniband_port_counters_fresh", "node00005:1", 1)

    def test_losing_its_own_link_fails_the_rounds(self):
        self.under_ibweave(SHAPE)
        self.watch()
        self.do("fault", "cut", "node00000")
        self.assertIn("no link", wait_for(lambda: self.monitor.api("status").get("failure"), "it"))
        metrics = self.monitor.metrics()
        self.assertEqual(value_of(metrics["infiniband_monitor_round_success"]), 0)
        self.assertNotIn(SENT, metrics)
        self.do("fault", "plug", "node00000")
        self.await_metric("infiniband_port_counters_fresh", "leaf03:1", 1)

    def test_a_manager_that_comes_later(self):
        self.bare(SHAPE)
        self.watch()
        self.await_finding("no_master")
        self.assertEqual(self.metric("infiniband_port_up", "leaf01:1"), 0)
        self.fabric.start_opensm(host="node00007")
        wait_for(lambda: not self.monitor.findings(), "a sound fabric")
        self.assertEqual(self.metric("infiniband_port_counters_fresh", "node00003:1"), 1)

    def test_a_slow_link_and_load(self):
        self.under_ibweave(SHAPE)
        self.watch("--interval", 0.2)
        self.do("fault", "degrade", "leaf01:1", "1x")
        self.await_finding("slow_link")
        self.assertEqual(4 * self.metric("infiniband_port_rate_bytes_per_second", "leaf01:1"),
                         self.metric("infiniband_port_supported_rate_bytes_per_second", "leaf01:1"))
        self.do("fault", "traffic", "many-to-one", "node00007", "load=5")
        sender = self.guids["node00005"]

        def load():
            fabric = self.monitor.api("fabric")
            return next(link["load_ba"] or 0 for link in fabric["links"]
                        if fabric["nodes"][link["b"]]["guid"] == sender)
        wait_for(lambda: abs(load() - 0.05) < 0.005, "a load of 5%")

    def test_tables_and_cabling_on_request(self):
        self.under_opensm(SHAPE)
        self.watch("--tables", 0.05, "--expect", self.write("plan", self.do("discover", "--format",
                                                                            "topology").stdout))
        self.assertEqual(value_of(self.monitor.metrics()["infiniband_findings"], kind="lost_route"),
                         0)
        self.do("fault", "cut", "leaf02:3")
        self.await_finding("lost_route")
        self.await_finding("missing_cable")

    def test_after_any_faults_it_sees_what_ibnetdiscover_does(self):
        draw = random.Random(int(os.environ.get("SEED", 1)))
        self.under_ibweave(SHAPE)
        self.watch()

        def place():
            return f"leaf0{draw.randint(1, 3)}:{draw.randint(1, 4)}"

        def node():
            return draw.choice(["leaf01", "leaf02", "spine01", "node00003", "node00006"])

        def agrees():
            fabric = self.monitor.api("fabric")
            ours = {(fabric["nodes"][link[end]]["name"], link[f"{end}_port"],
                     fabric["nodes"][link[far]]["name"], link[f"{far}_port"])
                    for link in fabric["links"] if link["state"] in ("up", "inactive")
                    for end, far in ("ab", "ba")}
            theirs = re.findall(r"(?m)^\w+ +\d+ +(\d+) .* - \w+ +\d+ +(\d+) .*'(.*)' - '(.*)'",
                                self.stock("ibnetdiscover", "-p"))
            return ours == {(a, int(a_port), b, int(b_port)) for a_port, b_port, a, b in theirs}

        for _ in range(4):
            for _ in range(6):
                self.do("fault", *draw.choice([("cut", place()), ("plug", place()),
                                               ("swap", place(), place()), ("off", node()),
                                               ("on", node()), ("on", node())]), status=None)
            wait_for(agrees, "the same links")

    def test_a_path_is_the_one_that_ibtracert_finds(self):
        self.under_opensm(SHAPE)
        self.watch()
        path = self.monitor.api("path", {"from": "node00001", "to": "node00006"})
        stock = self.stock("ibtracert", "-n", self.lid("node00001"), self.lid("node00006"))
        self.assertEqual([hop["port"] for hop in path["there"]["hops"]],
                         [int(line[1:line.index("]")]) for line in stock.splitlines()
                          if line.startswith("[")])
        self.assertTrue(path["back"]["arrives"])
        status, body = self.monitor.request("/api/path?from=nobody&to=leaf01")
        self.assertEqual(status, 400)
        self.assertIn("nobody", json.loads(body)["error"])

    def test_keys_are_used_and_never_shown(self):
        key = "0x1badc0de5ec2e7aa"
        self.under_opensm(SHAPE, config=f"m_key {key}\nm_key_protection_level 2")
        keys = self.write("keys", key)
        keys.chmod(0o600)
        self.watch("--keys", keys)
        self.monitor.pass_rounds()
        self.assertEqual(self.monitor.findings(), {})
        shown = json.dumps([self.monitor.metrics_text(), self.monitor.api("fabric"),
                            self.port("leaf01", 1), self.monitor.log.read_text()])
        self.assertNotIn(key[2:], shown)
        self.assertNotIn(str(int(key, 16)), shown)


if __name__ == "__main__":
    unittest.main()
