"""scripts/first-run, on a simulated fabric that OpenSM manages."""
import os
import shutil
import tarfile
import unittest

from support import ROOT, TestCase, ibweave, run

SCRIPT = ROOT / "scripts/first-run"
STATE = ("ibweave discover --format ports; ibweave discover --format routes;"
         " ibweave get PortCounters leaf01:3 symbol_errors")


class FirstRun(TestCase):
    def verdicts(self):
        lines = (self.folder / "ibweave-first-run/summary").read_text().splitlines()
        return dict(line.split()[:2] for line in lines)

    def test_agrees_with_the_stock_programs_and_changes_nothing(self):
        ibweave("sim", "fattree2:4", "--", "sh", "-ec", f"""
            opensm >/dev/null &
            until ibweave sa path dlid=node00007 2>&1 | grep -q dlid; do sleep 0.1; done
            ibweave fault errors leaf01:3 symbol_errors=9
            ibweave fault traffic uniform
            ({STATE}) > before
            '{SCRIPT}' -C sim0 -P 1
            ({STATE}) > after""", cwd=self.folder)
        self.assertEqual(self.verdicts(), dict.fromkeys(
            ["ports", "counters", "nodes", "paths", "dry-run"], "same"))
        self.assertEqual((self.folder / "before").read_text(), (self.folder / "after").read_text())
        with tarfile.open(self.folder / "ibweave-first-run/report.tar.gz") as report:
            self.assertLess({"first-run/summary", "first-run/log", "first-run/topology"},
                            set(report.getnames()))

    def test_notices_each_difference(self):
        (self.folder / "bin").mkdir()
        lies = {"ibnetdiscover": "/leaf03/d", "perfquery": "/^PortRcvErrors/s/0$/5/",
                "saquery": "/port_guid/s/1$/f/; s/0xFFFF/0x8001/"}
        for program, lie in lies.items():
            liar = f"#!/bin/sh\n{shutil.which(program)} \"$@\" | sed '{lie}'\n"
            self.write(f"bin/{program}", liar).chmod(0o755)
        ibweave("sim", "fattree2:4", "--sm", "--", SCRIPT, status=1, cwd=self.folder,
                env={**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}"})
        self.assertEqual(set(self.verdicts().values()), {"DIFFERENT"}, self.verdicts())

    def test_a_fabric_without_a_manager_is_no_success(self):
        ibweave("sim", "fattree2:2", "--", SCRIPT, status=1, cwd=self.folder)
        self.assertEqual(self.verdicts()["nodes"], "FAILED")

    def test_refuses_a_folder_that_exists_and_a_port_that_does_not(self):
        ibweave("sim", "fattree2:2", "--", SCRIPT, self.folder, status=2)
        done = ibweave("sim", "fattree2:2", "--", SCRIPT, "-C", "none", status=3, cwd=self.folder)
        self.assertIn("not the one asked for", done.stderr)
        run(SCRIPT, "-x", status=2)


if __name__ == "__main__":
    unittest.main()
