"""The HTTP server's bounds, and the metrics as Prometheus and promtool judge them."""
import contextlib
import json
import re
import socket
import subprocess
import unittest
import urllib.parse

from browser import DIRECT
from diagnosing import FabricCase
from ibsim import ibsim
from monitoring import monitor, parse_metrics, serving, value_of
from support import ROOT, ibweave, run, wait_for

RULES = ROOT / "share/prometheus/ibweave-alerts.yml"
DASHBOARD = ROOT / "share/grafana/ibweave.json"
ODD_NAME = 'a"b\\c\n} 1 <b>\x1b[31m\u00e9'


class Metrics(FabricCase):
    def test_promtool_tests_the_rules(self):
        run("promtool", "check", "rules", RULES)
        run("promtool", "test", "rules", ROOT / "tests/program/alerts_test.yml")

    def test_names_are_text_and_twins_stay_two(self):
        self.under_ibweave("fattree2:4")
        for name in ("node00002", "node00003"):
            self.do("fault", "rename", name, ODD_NAME)
        with monitor(env=self.fabric.env) as server:
            text = server.request("/metrics")[1].decode()
            names = [node["name"] for node in server.api("fabric")["nodes"]]
        run("promtool", "check", "metrics", input=text)
        shown = ODD_NAME.replace("\n", "\ufffd").replace("\x1b", "\ufffd")
        self.assertEqual(names.count(shown), 2)
        self.assertEqual(len({labels["guid"] for labels, _ in parse_metrics(text)
                              ["infiniband_node_info"] if labels["node"] == shown}), 2)

    def test_on_ibsim_under_opensm(self):
        """Its error counters are the short ones, which fill up."""
        topology = ibweave("discover", "--format", "topology", "--fabric", "fattree2:4").stdout
        with ibsim(self.write("fabric", topology)) as fabric, contextlib.chdir(fabric.folder):
            run("opensm", "--once", "-f", "log", env=fabric.env)
            label = re.search(r'"(S-\w+)"', topology)[1]
            fabric.console(f'PerformanceSet "{label}"[1] PortCounters.SymbolErrorCounter=65535')
            with monitor("--interval", 0.05, env=fabric.env) as server:
                stuck = wait_for(lambda: server.metrics().get("infiniband_port_counter_saturated"),
                                 "a full counter")
                self.assertEqual(stuck, [({"guid": f"0x{label[2:]}", "port": "1",
                                           "kind": "symbol_errors"}, 1)])
                self.assertEqual(len(server.metrics()["infiniband_port_receive_bytes_total"]), 32)

    def prometheus(self, *servers):
        """Returns a function that asks it a query."""
        config = self.write("prometheus.yml", json.dumps({
            "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "ibweave", "static_configs": [
                {"targets": [f"127.0.0.1:{server.port}" for server in servers]}]}]}))
        log = self.folder / "prometheus.log"
        self.start("prometheus", f"--config.file={config}", "--web.listen-address=127.0.0.1:0",
                   f"--storage.tsdb.path={self.folder}/data", stdout=subprocess.DEVNULL,
                   stderr=self.enterContext(log.open("w")))
        wait_for(lambda: "ready to receive" in log.read_text(), "Prometheus")
        address = re.search(r'"Listening on" address=(\S+)', log.read_text())[1]

        def ask(query):
            url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
            with DIRECT.open(url) as reply:
                return json.load(reply)["data"]["result"]
        return ask

    def test_prometheus_scrapes_the_monitor_and_the_manager(self):
        self.bare("fattree2:4")
        manager = self.enterContext(serving("sm", "--state", self.folder / "sm",
                                            env=self.fabric.env))
        wait_for(lambda: "is up" in manager.log.read_text(), "the manager")
        server = self.enterContext(monitor("--interval", 0.1, env=self.fabric.env))
        ask = self.prometheus(server, manager)
        self.fabric.run("saquery", "-N")
        self.do("fault", "cut", "leaf02:3")
        self.do("fault", "errors", "leaf01:1", "symbol_errors=50/s", "xmit_wait=50/s")
        wait_for(lambda: ask("infiniband_sm_repairs_total == 1"), "the repair")

        run("promtool", "check", "metrics", input=manager.metrics_text())
        own = manager.metrics()
        self.assertEqual(value_of(own["infiniband_sm_role"], role="master"), 1)
        self.assertEqual(value_of(own["infiniband_sa_record_requests_total"], record="NodeRecord"),
                         1)
        self.assertGreater(value_of(own["infiniband_sa_request_duration_seconds_count"]), 0)

        down = wait_for(lambda: ask('ALERTS{alertname="InfinibandLinkDown",node="leaf02"}'), "it")
        self.assertEqual(down[0]["metric"]["peer_node"], "spine00")
        for panel in json.loads(DASHBOARD.read_text())["panels"]:
            for target in panel.get("targets", []):
                query = (target["expr"].replace("$monitor", f"127.0.0.1:{server.port}")
                         .replace("$node", "leaf01").replace("$__rate_interval", "1m"))
                wait_for(lambda: ask(query), f"data for {query}")
        for name in set(re.findall(r"infiniband_\w+", RULES.read_text())):
            self.assertIn(f"# TYPE {name} ", server.metrics_text() + manager.metrics_text())


class Serving(FabricCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(monitor("--fabric", "fattree2:24", "--interval", 0.1))

    def connect(self, request):
        link = self.enterContext(socket.create_connection(("127.0.0.1", self.server.port), 20))
        link.sendall(request)
        return link

    def status(self, path, **options):
        return self.server.request(path, **options)[0]

    def test_refusals(self):
        for host, status in (("localhost:1", 200), ("[::1]:80", 200), ("127.0.0.1", 200),
                             ("example.invalid", 403), ("localhost.example.invalid", 403),
                             ("127.0.0.1.example.invalid", 403)):
            self.assertEqual(self.status("/api/status", headers={"Host": host}), status, host)
        self.assertEqual(self.server.request("/metrics", method="HEAD"), (200, b""))
        self.assertGreaterEqual(self.status("/metrics", method="POST"), 400)
        self.assertEqual(self.status("/api/status", headers={"X": "x" * 9000}), 400)
        for path, status in (("/nothing", 404), ("/../page.c", 404), ("/api/node", 400),
                             ("/api/node?guid=0", 404), ("/api/path?from", 400)):
            self.assertEqual(self.status(path), status, path)
        self.assertTrue(self.server.request("/metrics", {"Accept-Encoding": "gzip;q=0"})[1]
                        .startswith(b"# HELP"))
        for address in (f"127.0.0.1:{self.server.port}", "127.0.0.1", "127.0.0.1:70000", "::1:80"):
            self.assertIn(f"--listen {address}:", ibweave(
                "monitor", "--fabric", "fattree2:4", "--listen", address, status=2).stderr)

    def test_slow_and_many_clients_stall_nothing(self):
        idle = self.connect(b"GET /metr")
        for count in range(150):
            path = ("/metrics", "/api/path?from=1&to=99", "/api/fabric")[count % 3]
            link = self.connect(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 8)
            if count % 5 == 0:
                link.close()
        self.assertEqual(idle.recv(1), b"")
        self.server.pass_rounds()
        self.assertEqual(len(self.server.metrics()["infiniband_port_up"]), 1152)


if __name__ == "__main__":
    unittest.main()
