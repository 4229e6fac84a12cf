"""`ibweave sm` as operators run it: embedded, on ibsim, and with its files."""
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest

from ibsim import ibsim, sanitizer_settings
from support import IBWEAVE, ROOT, TestCase, ibweave, ibweave_json, run, shared

SMALL = "fattree3:4"
TENANT = "Default=0x7fff, ipoib : ALL=limited, SELF=full;\nred=0x1A, ipoib : ALL_CAS=full;\n"


def once(*flags, fabric=SMALL, **options):
    return ibweave_json("sm", "--once", "--fabric", fabric, *flags, **options)


class BringUp(TestCase):
    def test_every_real_fabric_comes_up(self):
        for path in shared("data/topologies").iterdir():
            with self.subTest(path.name):
                report = once(fabric=path)
                self.assertEqual(report["result"], "up")
                self.assertEqual(
                    (report["proved"]["lost"], report["proved"]["credit_loops"]), (0, 0)
                )

    def test_the_outside_judge_finds_nothing_wrong_on_ibsim(self):
        topology = self.write(
            "t.topo", run(shared("tools/topogen"), "fattree3", "6", "--cut-links", "5").stdout
        )
        race = shared("tools/race"), "bringup", topology
        manager = IBWEAVE, "sm", "--once", "--state", "{dir}"
        env = os.environ | sanitizer_settings(self.folder)
        figures = json.loads(run(*race, "--", *manager, env=env).stdout)
        faults = {
            name: value
            for name, value in figures.items()
            if name.startswith(("lost_", "credit_loop", "ports_not_active"))
        }
        self.assertGreaterEqual(len(faults), 3)
        self.assertFalse(any(faults.values()), faults)

    def test_on_ibsim_a_dry_run_changes_nothing_and_a_second_run_writes_nothing(self):
        with ibsim(self.write("t.topo", ibweave("discover", "--fabric", SMALL).stdout)) as fabric:

            def sm(flag):
                return ibweave_json(
                    "sm", flag, "--state", self.folder / "state", env=fabric.env, cwd=fabric.folder
                )

            plan = sm("--dry-run")
            self.assertFalse((self.folder / "state").exists())
            self.assertEqual(sm("--dry-run")["to_write"], plan["to_write"])
            self.assertEqual(sm("--once")["written"], plan["to_write"])
            again = sm("--once")
            self.assertEqual((again["lids"]["moved"], set(again["written"].values())), (0, {0}))

    def test_a_missing_adapter_shows_the_way(self):
        done = ibweave("sm", "--dry-run", "-C", "no-such-adapter", status=3)
        self.assertIn("--fabric", done.stderr)


class State(TestCase):
    def stored(self):
        return {path.name: path.read_bytes() for path in (self.folder / "state").iterdir()}

    def once(self, *flags, **options):
        return ibweave(
            "sm",
            "--once",
            "--fabric",
            SMALL,
            "--state",
            self.folder / "state",
            "--json",
            *flags,
            **options,
        )

    def test_the_first_format_opens_whole(self):
        shutil.copytree(ROOT / "tests/sm/format-1", self.folder / "state")
        before = self.stored()
        report = json.loads(self.once().stdout)
        self.assertEqual(report["lids"]["top"], 900)
        self.assertEqual(report["policy"]["partitions"], "adopted")
        before["pkeys"] = re.sub(rb"digest .*", b"digest 0x" + b"0" * 16, before["pkeys"])
        self.assertEqual({name: self.stored()[name] for name in before}, before)

    def test_a_damaged_or_newer_file_is_named_and_left(self):
        for name in "lids", "routes", "drains", "pkeys":
            shutil.copytree(ROOT / "tests/sm/format-1", self.folder / "state", dirs_exist_ok=True)
            path = self.folder / "state" / name
            whole = path.read_text()
            for text in whole[: len(whole) // 2], whole.replace(" 1", " 2", 1), "":
                path.write_text(text)
                before = self.stored()
                self.assertIn(str(path), self.once(status=2).stderr)
                self.assertEqual(self.stored(), before)

    def test_a_kill_at_any_instant_loses_no_lid(self):
        command = IBWEAVE, "sm", "--once", "--fabric", SMALL, "--state", self.folder / "state"
        shutil.copytree(ROOT / "tests/sm/format-1", self.folder / "state")
        for step in range(40):
            prefix = "--subnet_prefix", step + 1  # has the LIDs written again
            process = self.start(
                *command, *prefix, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            time.sleep(step / 2000)
            process.kill()
            process.wait()
            self.assertEqual(json.loads(self.once().stdout)["lids"]["top"], 900)

    def test_a_full_disk_loses_nothing_that_was_stored(self):
        def leave_no_room():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.once()
        before = self.stored()
        report = json.loads(self.once("--lmc", 1, status=1, preexec_fn=leave_no_room).stdout)
        self.assertEqual([fault["kind"] for fault in report["faults"]], ["not_stored"])
        self.assertEqual(self.stored(), before)

    def test_opensms_lids_are_kept_however_the_file_was_saved(self):
        text = "0x0002c90300de5c51 0x0123 0x0123\n\n"
        for variant in text, "\ufeff" + text.replace("\n", "\r\n").replace("de5c", "DE5C"):
            self.assertEqual(
                once("--guid2lid", self.write("guid2lid", variant))["lids"]["top"], 0x123
            )
        self.assertIn(
            "guid2lid:1",
            self.once("--guid2lid", self.write("guid2lid", "0x1 5\n"), status=2).stderr,
        )


class Files(TestCase):
    def pkeys(self, text):
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        once("-P", self.write("p.conf", text), "--state", self.folder / "state")
        return (self.folder / "state/pkeys").read_text()

    def test_a_partition_file_means_the_same_however_it_was_saved(self):
        clean = self.pkeys(TENANT)
        self.assertIn("0x7fff:0x801a", clean)
        for text in (
            "\ufeff" + TENANT.replace("\n", "\r\n"),
            TENANT.replace("1A", "1a").replace(" ", ""),
            "# tenants\n\n" + TENANT.replace(":", "\t:\n  "),
        ):
            self.assertEqual(self.pkeys(text), clean)

    def test_a_faulty_partition_file_stops_it_before_it_starts(self):
        for text, where in [
            ("", "p.conf"),
            (TENANT[:-2], "p.conf:2"),
            (TENANT.replace("ALL_CAS", "ALL_CA"), "p.conf:2"),
            (TENANT.replace("limited", "limted"), "p.conf:1"),
            (TENANT.replace("ipoib", "ipob"), "p.conf:1"),
            (TENANT.replace("0x1A", "0x1001A"), "p.conf:2"),
            (TENANT.replace(" : ALL_CAS", " ALL_CAS"), "p.conf:2"),
        ]:
            with self.subTest(text):
                done = ibweave(
                    "sm", "--once", "--fabric", SMALL, "-P", self.write("p.conf", text), status=2
                )
                self.assertIn(where, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertIn(
            "absent.conf",
            ibweave("sm", "--fabric", SMALL, "-P", self.folder / "absent.conf", status=2).stderr,
        )

    def check(self, text, status):
        return ibweave(
            "sm",
            "--print-config",
            "--fabric",
            SMALL,
            "-F",
            self.write("o.conf", text),
            status=status,
        )

    def test_options_are_taken_named_as_ignored_or_refused(self):
        self.assertIn("\nsm_priority 7\n", self.check("sm_priority 7", 0).stdout)
        self.assertIn("unknown options, ignored: colour", self.check("colour blue", 0).stderr)
        self.assertIn("perfmgr", self.check("perfmgr TRUE\nignore_other_sm TRUE", 0).stderr)
        self.assertIn("maps to auto", self.check("routing_engine ftree,updn", 0).stderr)
        self.assertIn("sm_priority", self.check("sm_priorty 7", 2).stderr)
        self.assertIn("virtual ports", self.check("virt_enabled 2", 2).stderr)
        self.assertIn("o.conf:2", self.check("#\nlmc 8", 2).stderr)
        self.assertNotIn("5ec7e7", self.check("m_key 0x5ec7e7", 0).stdout)

    def test_what_opensm_writes_as_its_defaults_brings_a_fabric_up(self):
        run("opensm", "-F", self.write("empty.conf", ""), "-c", self.folder / "opensm.conf")
        self.assertEqual(once("-F", self.folder / "opensm.conf")["result"], "up")

    def test_a_file_that_was_loaded_before_is_missed(self):
        config = self.write("o.conf", f"partition_config_file {self.folder}/partitions.conf")
        flags = "sm", "--once", "--fabric", SMALL, "-F", config, "--state", self.folder / "state"
        ibweave(*flags)
        partitions = self.write("partitions.conf", TENANT)
        ibweave(*flags)
        partitions.unlink()
        self.assertIn("loaded before", ibweave(*flags, status=2).stderr)

    def test_real_files_are_taken(self):
        for path in shared("data/configs").glob("*.conf"):
            with self.subTest(path.name):
                self.assertEqual(
                    once("-F" if path.name.startswith("opensm") else "-P", path)["result"], "up"
                )
        ibweave(
            "sm", "--print-config", "-F", shared("data/configs/opensm-fasrc.conf.erb"), status=2
        )

    def test_the_file_engine_takes_only_tables_that_pass_the_proof(self):
        ibweave("route", SMALL, "--out", self.folder)
        tables = next(self.folder.glob("*lfts*"))
        self.assertEqual(once("-R", "file", "-U", tables)["routed"]["engine"], "file")
        lines = tables.read_text().splitlines(keepends=True)
        tables.write_text("".join(lines[:5] + [lines[5][:7] + "255" + lines[5][10:]] + lines[6:]))
        done = ibweave("sm", "--once", "--fabric", SMALL, "-R", "file", "-U", tables, status=2)
        self.assertIn("are refused", done.stderr)

    def test_the_manual_lists_every_option(self):
        rows = [
            f"| `{option['name']}` | {option['default']} | {option['help']} |\n"
            for option in ibweave_json("sm", "--print-config", "--fabric", SMALL)["options"]
        ]
        self.assertIn("".join(rows), (ROOT / "docs/configuration.md").read_text())


if __name__ == "__main__":
    unittest.main()
