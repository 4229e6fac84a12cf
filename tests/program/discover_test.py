"""`ibweave discover`, beside ibnetdiscover."""
import json
import re
import unittest

from diagnosing import FabricCase, kinds
from ibsim import ibsim
from support import IBWEAVE, ibweave, ibweave_json, run, shared

HOSTILE = 'x"\\ <b>&\x1b[2J\n\u202e;'.encode() + b"\xff"


def lines(text):
    return sorted(line for line in text.splitlines() if not line.startswith("#"))


def expand(ranges):
    names = []
    for prefix, numbers in re.findall(r"([^,\[\]]+)(?:\[([^\]]*)\])?", ranges):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", numbers):
            names += [f"{prefix}{n:0{len(first)}}"
                      for n in range(int(first), int(last or first) + 1)]
        names += [] if numbers else [prefix]
    return names


class BesideStock(FabricCase):
    def assert_same_lines(self, runner, *flags):
        for ours, theirs in [([], []), (["--format", "ports"], ["-p"])]:
            self.assertEqual(lines(runner(IBWEAVE, "discover", *ours, *flags).stdout),
                             lines(runner("ibnetdiscover", *theirs, *flags).stdout))

    def test_under_each_manager_and_none(self):
        for start in (self.bare, self.under_opensm, self.under_ibweave):
            with self.subTest(start.__name__):
                start("fattree3:4,sharp,cut-links=5")
                self.assert_same_lines(self.fabric.run)

    def test_real_fabrics_with_mixed_speeds_and_two_ports(self):
        for name in ("ufm-lab-small.topo", "loginoff-cluster.topo", "ibtopotool-1.topo"):
            with self.subTest(name):
                self.brought_up(shared("data/topologies") / name)
                self.assert_same_lines(self.fabric.run)

    def test_on_ibsim(self):
        topology = self.write("t", ibweave("discover", "--fabric", "fattree2:4").stdout)
        with ibsim(topology) as fabric:
            self.assert_same_lines(lambda *words: run(*words, env=fabric.env, cwd=fabric.folder))

    def test_name_map_and_odd_descriptions(self):
        self.brought_up("fattree2:4")
        nodes = {node["name"]: node["guid"] for node in self.json("discover")["nodes"]}
        names = self.write("map", f'{nodes["leaf01"]} "rack 7"\n{nodes["node00002 mlx5_0"]} "gpu"')
        self.do("fault", "rename", "node00001", 'a "b" \t\x1b[1m')
        self.assert_same_lines(self.fabric.run, "--node-name-map", names)
        self.assertEqual(self.json("get", "nodedesc", "rack 7", "--node-name-map", names),
                         {"text": "leaf01"})

    def test_routes_are_those_of_ibroute(self):
        self.under_opensm("fattree2:4")
        ours = self.do("discover", "--format", "routes").stdout
        entry = r"(?m)^(0x[0-9a-f]{4}) (\d{3}) "
        table = next(part for part in ours.split("Unicast") if "'leaf01'" in part.split("\n")[0])
        theirs = re.findall(entry, self.stock("ibroute", self.lid("leaf01")))
        self.assertEqual((re.findall(entry, table), len(theirs)), (theirs, 14))


class Formats(FabricCase):
    def slurm(self, fabric, *flags):
        """The hosts below each switch, checking what Slurm demands."""
        text = ibweave("discover", "--format", "slurm", "--fabric", fabric, *flags).stdout
        below, hosts = {}, []
        for line in text.splitlines():
            name, kind, members = re.fullmatch(
                r"SwitchName=([\w.-]+) (Nodes|Switches)=([\w.,\[\]-]+)", line).groups()
            self.assertNotIn(name, below)
            if kind == "Nodes":
                hosts += expand(members)
                below[name] = set(expand(members))
            else:
                below[name] = set().union(*(below[child] for child in expand(members)))
        self.assertEqual(len(hosts), len(set(hosts)))
        self.assertIn(set(hosts), below.values())
        return text, below

    def test_slurm_has_each_host_once_under_a_common_top(self):
        text, below = self.slurm("fattree3:4,sharp")
        self.assertIn("SwitchName=pod00-leaf01 Nodes=node[00002-00003]\n", text)
        self.assertEqual(below["core0000"], {f"node{n:05}" for n in range(16)})
        for shape in ("torus:2:3:3", "dragonfly+:4:3", "fattree2:4,stray-hosts=3"):
            self.slurm(shape)

    def test_slurm_on_real_fabrics(self):
        for name in ("selene-storage-hdr.topo", "topograph-ndr.topo", "plafrim.ports"):
            self.slurm(shared("data/topologies") / name)

    def test_slurm_chooses_among_adapters(self):
        net = self.write("net", 'Hca 1 "n1 mlx5_0"\n[1] "storage"[1]\nHca 1 "n1 mlx5_1"\n'
                         '[1] "compute"[1]\nSwitch 2 "storage"\n[1] "n1 mlx5_0"[1]\n'
                         '[2] "compute"[2]\nSwitch 2 "compute"\n[1] "n1 mlx5_1"[1]\n'
                         '[2] "storage"[2]\n')
        self.assertIn("storage Nodes=n1", self.slurm(net)[0])
        self.assertIn("compute Nodes=n1", self.slurm(net, "--match", "* mlx5_1")[0])
        ibweave("discover", "--format", "slurm", "--fabric", net, "--match", "none", status=1)

    def test_dot_draws_levels(self):
        text = ibweave("discover", "--format", "dot", "--fabric", "fattree3:4").stdout
        levels = [re.findall(r'label="([^"]*)"', part) for part in text.split("rank=same")[1:]]
        self.assertEqual([len(level) for level in levels], [4, 8, 8, 16])
        self.assertTrue(all(name.startswith("core") for name in levels[0]))
        self.assertEqual(text.count(" -- "), 48)

    def test_a_hostile_description_stays_text(self):
        self.brought_up("fattree2:4")
        for node in ("leaf01", "node00001"):
            self.do("fault", "rename", node, HOSTILE.decode(errors="surrogateescape"))
        self.do("fault", "errors", "spine00:2", "symbol_errors=99")
        commands = [["discover", "--format", form]
                    for form in ("topology", "ports", "links", "dot", "slurm", "routes")]
        commands += [["check", "-i0"], ["counters"], ["get", "nodedesc", "0,1,2"]]
        for words in commands:
            with self.subTest(words):
                done = self.do(*words, status=None, errors="strict")
                self.assertNotRegex(done.stdout + done.stderr, "[\x1b\u202e]")
        for line in self.do("discover", "--format", "dot").stdout.splitlines():
            self.assertNotRegex(re.sub(r'"(\\.|[^"\\])*"', "", line), '["<]')
        saved = self.write("saved", self.do("discover").stdout)
        self.assertEqual(len(ibweave_json("discover", "--fabric", saved)["links"]), 16)
        self.assertEqual(sum(node["name"].startswith('x"\\ <b>&')
                             for node in self.json("discover")["nodes"]), 2)

    def test_bad_usage(self):
        for flags, cause in [(["--format", "xml"], "the formats are"),
                             (["--format", "dot", "--json"], "--json"),
                             (["--match", "*"], "--format slurm"),
                             (["--node-name-map", "absent"], "absent")]:
            done = ibweave("discover", "--fabric", "fattree2:4", *flags, status=2)
            self.assertIn(cause, done.stderr)


class Incomplete(FabricCase):
    def test_what_is_missing_is_named_and_the_rest_reported(self):
        self.bare("fattree2:4")
        self.do("fault", "mute", "node00007")
        done = self.do("discover", "--json", status=1)
        self.assertIn('incomplete: "leaf03":2', done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual((report["complete"], len(report["links"]), list(kinds(report))),
                         (False, 15, ["silent_node"]))


if __name__ == "__main__":
    unittest.main()
