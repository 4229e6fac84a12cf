"""Topology files and built-in shapes, as `discover --fabric` sees them."""
import collections
import json
import random
import re
import unittest

from support import TestCase, coloured, ibweave, ibweave_json, run, shared

# Switches and adapters, as their sources count them. A port list has adapter ports alone.
REAL = {
    "selene-compute-hdr.topo": (666, 4341), "selene-storage-hdr.topo": (160, 1247),
    "ufm-cs8500-putty-hdr.topo": (400, 2328), "ufm-lab-small.topo": (2, 13),
    "topograph-ndr.topo": (40, 582), "loginoff-cluster.topo": (8, 144),
    "ibtopotool-1.topo": (2, 4), "ibtopotool-2.topo": (1, 2), "ibtopotool-3.topo": (2, 6),
    "ibtopotool-4.topo": (1, 1), "avakas.ports": (25, 281), "plafrim.ports": (9, 125),
}

NET = """\
Hca\t1 "a"
[1]\t"top"[1]

Switch\t4 "top"
[1]\t"a"[1]
[2]\t"b"[1]

Hca\t1 "b"
[1]\t"top"[2]
"""


def cables(fabric):
    """Each cable's two ends, by name and port."""
    return collections.Counter(
        frozenset({(link["node"], link["port"]), (link["peer"], link["peer_port"])})
        for link in ibweave_json("discover", "--fabric", fabric)["links"])


def written(fabric, form):
    return ibweave("discover", "--fabric", fabric, "--format", form).stdout


class RealFiles(TestCase):
    def test_every_file_loads_whole(self):
        paths = sorted(shared("data/topologies").iterdir())
        self.assertEqual({path.name for path in paths}, set(REAL))
        for path in paths:
            with self.subTest(path.name):
                done = ibweave("discover", "--fabric", path, "--json")
                self.assertEqual(done.stderr, "")
                found = json.loads(done.stdout)
                types = collections.Counter(node["type"] for node in found["nodes"])
                switches, adapters = REAL[path.name]
                self.assertEqual(types["switch"], switches)
                text = path.read_text(errors="replace")
                if path.suffix == ".ports":
                    ends = len(re.findall(r"(?m)^(?:SW|CA) .* - (?:SW|CA) ", text))
                    hosts = sum(link["peer_guid"] not in self.switch_guids(found)
                                for link in found["links"])
                else:
                    ends = len(re.findall(r"(?m)^\[\d+\]", text))
                    hosts = len(found["nodes"]) - switches
                self.assertEqual((hosts, 2 * len(found["links"])), (adapters, ends))

    @staticmethod
    def switch_guids(found):
        return {node["guid"] for node in found["nodes"] if node["type"] == "switch"}


class SavedFiles(TestCase):
    def samples(self):
        return {"topology": written("fattree2:4", "topology"),
                "ports": written("fattree2:4", "ports"), "net": NET}

    def test_how_a_file_was_saved_changes_nothing(self):
        changes = {
            "crlf": lambda text: text.replace("\n", "\r\n").encode(),
            "cr": lambda text: text.replace("\n", "\r").encode(),
            "bom": lambda text: text.encode("utf-8-sig"),
            "prompt": lambda text: f"[root@head ~]# ibnetdiscover\n{text}[root@head ~]# ",
            "job": lambda text: f"$ ibnetdiscover &\n[1] 4242\n{text}[1]+  Done\n",
            "progress": lambda text: f"DR path slid 0; dlid 0; 0,1 -> new switch\n{text}",
            "spaces for tabs": lambda text: text.expandtabs(),
            "no tabs": lambda text: text.replace("\t", ""),
            "trailing blanks": lambda text: text.replace("\n", "  \n"),
            "no last newline": str.rstrip,
            "colours": coloured,
        }
        for form, text in self.samples().items():
            clean = ibweave_json("discover", "--fabric", self.write("clean", text))
            self.assertEqual(len(clean["links"]), 2 if form == "net" else 16)
            for name, change in changes.items():
                with self.subTest(form=form, change=name):
                    done = ibweave("discover", "--json", "--fabric", self.write("f", change(text)))
                    self.assertEqual((json.loads(done.stdout), done.stderr), (clean, ""))

    def test_a_coloured_file_serves_as_a_plan(self):
        for form in ("topology", "ports"):
            plan = self.write("plan", coloured(written("fattree2:4", form)))
            report = ibweave_json("check", "--fabric", "fattree2:4", "--expect", plan)
            self.assertEqual(report["findings"], [])

    def test_a_cut_off_file_never_passes_in_silence(self):
        seeded = random.Random(1)
        # A net file has no order, so its beginning can be a whole net file too.
        for form in ("topology", "ports"):
            text = written("fattree2:4", form)
            whole = cables(self.write("whole", text))
            line_ends = [match.end() for match in re.finditer("\n", text)]
            for length in seeded.sample(line_ends, 30) + seeded.sample(range(len(text)), 30):
                with self.subTest(form=form, length=length):
                    path = self.write("cut", text[:length])
                    done = ibweave("discover", "--fabric", path, status=None)
                    if done.stderr:
                        self.assertIn(str(path), done.stderr)
                    else:
                        self.assertEqual(cables(path), whole)

    def test_a_faulty_file_is_refused_by_line_and_cause(self):
        for old, new, line, cause in [
            ('[2]\t"b"[1]', '[9]\t"b"[1]', 6, "has no port 9"),
            ('[2]\t"b"[1]', '[2]\t"c"[1]', 6, '"c", which the file never describes'),
            ('[2]\t"b"[1]', '[2]\t"b"[2]', 6, "whose last port is 1"),
            ('[2]\t"b"[1]', '[2]\t"top"[2]', 6, "leads to itself"),
            ('[2]\t"b"[1]', '[1]\t"b"[1]', 6, "on an earlier line"),
            ('[2]\t"b"[1]', '[2]\tb[1]', 6, "in quotes"),
            ('[2]\t"b"[1]', '[0]\t"b"[1]', 6, "numbered from 1"),
            ('[1]\t"top"[2]', '[1]\t"top"[3]', 6, "but that port leads to"),
            ('[1]\t"top"[2]\n', "", 6, "no line leads back"),
            ("Switch\t4", "Switch\t255", 4, "1 to 254 ports"),
            ('Hca\t1 "b"', 'Hca\t2 "a"', 8, "already names another node"),
            ('Hca\t1 "a"\n', "", 1, "no Switch, Ca, Hca or Rt line above"),
            ('Hca\t1 "b"', 'caguid=0xZZ\nHca\t1 "b"', 8, "caguid takes a number"),
            ('"top"[2]', '"top"[2] # lid 70000 lmc 0', 9, "a LID is at most"),
            ('Hca\t1 "b"', 'include "absent"\nHca\t1 "b"', 8, "No such file"),
        ]:
            with self.subTest(cause):
                path = self.write("faulty", NET.replace(old, new))
                said = ibweave("discover", "--fabric", path, status=2).stderr
                self.assertIn(f"{path}:{line}: ", said)
                self.assertIn(cause, said)

    def test_what_is_no_topology_is_refused(self):
        for contents, cause in [(b"", "holds no node"), (b"a,1,b,2\n", "holds no node"),
                                (b"\x1f\x8b\x08\0\0", "text"), (NET.encode("utf-16"), "UTF-16")]:
            with self.subTest(cause):
                done = ibweave("discover", "--fabric", self.write("other", contents), status=2)
                self.assertIn(cause, done.stderr)
        self.assertIn("no such file", ibweave("discover", "--fabric", "absent", status=2).stderr)

    def test_two_subnets_say_which_is_in_use(self):
        other = NET.replace('"a"', '"c"').replace('"b"', '"d"').replace("top", "far")
        done = ibweave("discover", "--fabric", self.write("two", NET + other))
        self.assertIn('2 separate subnets. In use: that of "a":1', done.stderr)
        self.assertNotIn("far", done.stdout)


class Shapes(TestCase):
    def generated(self, *words):
        return cables(self.write("generated", run(shared("tools/topogen"), *words).stdout))

    def test_shapes_match_topogen_cable_for_cable(self):
        for shape in ["fattree2:6", "fattree3:6", "fattree3:8:3", "dragonfly+:8:3",
                      "dragonfly+:4:5", "torus:2:3:4", "torus:1:2:3:3", "hyperx:2:3:4",
                      "hyperx:1:2:2:3", "random:2:9:2"]:
            with self.subTest(shape):
                self.assertEqual(cables(shape), self.generated(*shape.split(":")))

    def test_seeded_shapes_match_topogen_in_size(self):
        for shape, words in [
            ("random:2:12:4", "random 2 12 4"),
            ("fattree3:6,cut-links=5", "fattree3 6 --cut-links 5"),
            ("fattree3:6,cut-switches=1", "fattree3 6 --cut-switches 1"),
            ("fattree2:6,sharp,stray-hosts=2", "fattree2 6 --sharp --stray-hosts 2"),
        ]:
            with self.subTest(shape):
                self.assertEqual(cables(shape).total(), self.generated(*words.split()).total())

    def test_a_seed_replays_the_damage(self):
        first, again, other = (cables(f"fattree3:6,cut-links=10,seed={n}") for n in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_a_faulty_shape_is_refused(self):
        for shape, cause in [("fattree3", "fattree3:RADIX[:PODS]"), ("fattree3:1", "at least 2"),
                             ("fattree3:200", "LIDs"), ("torus:1:99999999:2", "far too large"),
                             ("fattree2:4,cut=1", "cut-links=PERCENT"), ("ring:4", "torus:")]:
            with self.subTest(shape):
                self.assertIn(cause, ibweave("discover", "--fabric", shape, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
