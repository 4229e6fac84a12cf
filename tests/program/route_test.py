"""`ibweave route`: what-if questions, and tables to and from other managers."""
import re
import unittest

from ibsim import ibsim
from support import TestCase, coloured, ibweave, ibweave_json, run, shared

SMALL = "fattree2:4"


def scores(report):
    return {row["tables"]: row for row in report["scores"]}


def route(*words, **options):
    return ibweave_json("route", *words, **options)


def without(*parts):
    return [word for part in parts for word in ("--without", part)]


class WhatIf(TestCase):
    def test_a_full_tree_has_no_shift_congestion(self):
        for shape in "fattree2:10", "fattree3:6,seed=5", "fattree3:12:5":
            report = route(shape)
            self.assertEqual(report["routed"]["engine"], "tree")
            self.assertEqual(scores(report)["planned"]["shift_congestion"], 1)

    def test_a_lost_uplink_costs_bandwidth_and_few_blocks(self):
        report = route("fattree3:12", *without("pod00-leaf00:7"))
        rows = scores(report)
        self.assertLess(rows["repaired"]["bisection"], rows["planned"]["bisection"])
        self.assertEqual(rows["repaired"]["lost_host_pairs"], 0)
        self.assertEqual(report["cut_off"], [])
        self.assertTrue(0 < report["repair"]["changed_blocks"] < report["repair"]["all_blocks"] / 5)
        self.assertIn("pod00-leaf00", str(report["busiest_links"][0]))

    def test_a_lost_leaf_cuts_off_its_hosts(self):
        report = route(SMALL, *without("leaf01"), status=1)
        self.assertEqual([name.split('"')[1] for name in report["cut_off"]],
                         ["node00002 mlx5_0", "node00003 mlx5_0"])

    def test_hosts_that_lose_their_link_count_as_lost(self):
        for parts, left in (["leaf01"], 6), (["leaf01:1"], 7), (["leaf01", "leaf02:1"], 5):
            rows = scores(route(SMALL, *without(*parts), status=1))
            for row in ("repaired", "rebalanced"):
                self.assertEqual(rows[row]["lost_host_pairs"], 8 * 7 - left * (left - 1))
        rows = scores(route(SMALL, *without("node00003")))
        self.assertEqual(rows["repaired"]["lost_host_pairs"], 0)

    def test_what_was_taken_away_is_not_reported_as_cut_off(self):
        self.assertEqual(route(SMALL, *without("spine00", "node00003"))["cut_off"], [])

    def test_a_split_fabric_is_routed_on_each_side(self):
        report = route(SMALL, *without("leaf01:3", "leaf01:4"), status=1)
        self.assertEqual(len(report["cut_off"]), 3)
        self.assertEqual(scores(report)["repaired"]["lost_host_pairs"], 2 * 2 * 6)
        self.assertEqual(scores(report)["repaired"]["lost_routes"], 0)

    def test_nothing_need_be_left(self):
        route("torus:1:3", *without("sw-0", "sw-1", "sw-2"), "--out", self.folder, status=1)

    def test_a_root_file_sets_the_levels(self):
        leaf = re.search(r"0x\w+", route(SMALL, *without("leaf01:3", "leaf01:4"),
                                         status=1)["cut_off"][0])[0]
        report = route(SMALL, "-a", self.write("roots", leaf + "\n"))
        self.assertEqual(report["routed"]["levels"], 3)

    def test_bad_input_is_refused_with_its_cause(self):
        for words, cause in [
                ([SMALL, *without("leaf9")], "leaf9"),
                ([SMALL, *without("leaf01:77")], "77"),
                (["fattree2:4,stray-hosts=1", *without("leaf01:5", "leaf02:5")], "has no link"),
                ([SMALL, "--engine", "ftree"], "none of auto, tree and graph"),
                ([SMALL, "--tables", self.folder / "absent"], "No such file"),
                ([SMALL, "--tables", self.folder], "holds no unicast tables"),
                ([SMALL, "--out", "/dev/null/tables"], "Not a directory"),
                (["fattree3:36", "--lmc", "3"], "LIDs"),
                ([], "FABRIC")]:
            with self.subTest(words=words):
                done = ibweave("route", *words, status=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")


class Tables(TestCase):
    def written(self, *words):
        ibweave("route", *words, "--out", self.folder / "out")
        return (self.folder / "out/opensm-lfts.dump").read_text()

    def assert_reads_back(self, text, *words, ours="planned"):
        rows = scores(route(*words, "--tables", self.write("tables", text)))
        self.assertEqual(rows["given"] | {"tables": ours}, rows[ours])

    def test_written_tables_read_back(self):
        for words in [SMALL], ["torus:2:4:4", "--lmc", "2"]:
            self.assert_reads_back(self.written(*words), *words)
        words = "fattree3:4", *without("core0001")
        self.assert_reads_back(self.written(*words), *words, ours="repaired")

    def test_tables_read_the_same_however_they_were_saved(self):
        text = self.written(SMALL)
        for saved in ["\ufeff" + text.replace("\n", "\r\n"), "$ dump_fts\n\n" + text + "$ ",
                      text.upper(), text.replace("Unicast", "\x1b[1mUnicast"), coloured(text),
                      text.replace(" ", "\t"), text.replace("\n", "\n\n")]:
            self.assert_reads_back(saved, SMALL)

    def test_faulty_tables_are_refused_with_their_cause(self):
        text = self.written(SMALL)
        first, rest = text.split("lids dumped\n", 1)
        for faulty, cause in [
                (rest, re.search(r"\('(.*)'\)", first)[1] + '" (0x'),
                (text + text, "a second table for switch"),
                (text + "Unicast lids [0-1] of switch Lid 99 guid 0x99\n", "has no switch"),
                (text[:text.rindex("0x000")], "is cut off"),
                (text.replace(" 001 #", " 009 #", 1), "has 4 ports"),
                (text.replace(" 001 #", " one #", 1), "an entry is a LID and a port"),
                (text.encode("utf-16"), "UTF-16")]:
            with self.subTest(cause=cause):
                done = ibweave("route", SMALL, "--tables", self.write("bad", faulty), status=2)
                self.assertIn(cause, done.stderr)

    def test_a_hole_is_named(self):
        text = re.sub(r"0x0003 .*\n", "", self.written(SMALL), count=1)
        report = route(SMALL, "--tables", self.write("tables", text), status=1)
        self.assertIn("has no route to it", report["first_lost_route"])
        self.assertGreater(scores(report)["given"]["lost_routes"], 0)

    def test_real_tables_are_proved_and_do_not_beat_ours(self):
        for site in "avakas", "plafrim":
            rows = scores(route(shared(f"data/topologies/{site}.ports"),
                                "--tables", shared(f"data/routes/{site}-ibroute")))
            self.assertGreater(rows["planned"]["bisection"], 0.99 * rows["given"]["bisection"])


class WithOpensm(TestCase):
    def setUp(self):
        super().setUp()
        self.topology = self.write(
            "ring", run(shared("tools/topogen"), "torus", "2", "6", "--seed", "3").stdout)

    def dump_after_opensm(self, *flags):
        with ibsim(self.topology) as sim:
            run("opensm", "-o", "-f", sim.folder / "log", *flags, env=sim.env, cwd=sim.folder)
            return self.write("dump", run("dump_fts", env=sim.env, cwd=sim.folder).stdout)

    def test_its_file_engine_loads_our_tables(self):
        ibweave("route", self.topology, "--out", self.folder)
        dump = self.dump_after_opensm("-R", "file,no_fallback",
                                      "-U", self.folder / "opensm-lfts.dump")
        rows = scores(route(self.topology, "--tables", dump))
        self.assertEqual(rows["given"] | {"tables": "planned"}, rows["planned"])

    def test_its_default_loop_is_printed_link_by_link(self):
        dump = self.dump_after_opensm()
        links = route(self.topology, "--tables", dump, status=1)["credit_loop"]["links"]
        starts, ends = ([link[end].split('"')[1] for link in links] for end in ("from", "to"))
        self.assertEqual((len(links), ends), (6, starts[1:] + starts[:1]))
        self.assertIn("if all traffic shares one lane",
                      ibweave("route", self.topology, "--tables", dump, status=1).stdout)


if __name__ == "__main__":
    unittest.main()
