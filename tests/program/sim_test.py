"""`ibweave sim` and `ibweave fault` as commands: their life, their privacy and their refusals."""
import contextlib
import errno
import json
import os
import re
import signal
import stat
import unittest
from pathlib import Path

from simulation import simulation
from support import IBWEAVE, TestCase, ibweave, run, shared, wait_for
from umad import DIRECTED, GET, Port, smp

SITE = """\
vendid=0x2c9
devid=0xd2f0
Switch 8 "S-0000000000000100" # "top" enhanced port 0 lid 40 lmc 0
[1] "H-0000000000000200"[1](201) # "twin HCA-1" lid 7 4xFDR10
[2] "H-0000000000000300"[1](301) # "twin HCA-2" lid 300 1xQDR
[5] "H-0000000000000300"[2](302) # "twin HCA-2" lid 9 2xNDR

vendid=0x2c9
devid=0x101b
Ca 1 "H-0000000000000200" # "twin HCA-1"
[1](201) "S-0000000000000100"[1] # lid 7 lmc 0 "top" lid 40 4xFDR10

vendid=0x1175
devid=0x7322
Ca 2 "H-0000000000000300" # "twin HCA-2"
[1](301) "S-0000000000000100"[2] # lid 300 lmc 0 "top" lid 40 1xQDR
[2](302) "S-0000000000000100"[5] # lid 9 lmc 0 "top" lid 40 2xNDR
"""


def facts(topology):
    """The lines that give a device, a LID or a link, in no order and however they are spaced."""
    lines = (line for line in topology.splitlines() if re.match(r"\[|Switch|Ca|devid", line))
    return sorted("".join(line.replace("lid 65535", "lid 0").split()) for line in lines)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


class Life(TestCase):
    def shell(self, script, *flags, **options):
        env = os.environ | {"TMPDIR": str(self.folder)}
        return ibweave("sim", "fattree2:4", *flags, "--", "sh", "-c", script, env=env, **options)

    def test_the_command_starts_on_a_fabric_that_is_up(self):
        self.assertEqual(self.shell("iblinkinfo", "--sm").stdout.count("Active/"), 32)
        self.assertEqual(self.shell("iblinkinfo").stdout.count("Initialize/"), 32)

    def test_without_a_command_a_shell_reads_the_input(self):
        done = ibweave("sim", "fattree2:4", input="ibstat -l; exit 4", status=4,
                       env=os.environ | {"SHELL": "sh"})
        self.assertEqual(done.stdout, "sim0\n")

    def test_ibweave_is_on_the_path(self):
        self.assertEqual(self.shell("ibweave fault cut leaf03:3 >/dev/null; iblinkinfo")
                         .stdout.count("Down/"), 2)

    def test_it_ends_with_the_commands_status(self):
        self.shell("exit 7", "--sm", status=7)
        self.shell("kill -USR1 $$", status=128 + signal.SIGUSR1)
        self.assertIn("absent", ibweave("sim", "fattree2:4", "--", "absent", status=127).stderr)

    def test_it_leaves_no_file_and_no_process(self):
        script = """setsid sleep 100 >&- 2>&- & SIM_HOST=node00003 opensm >&- 2>&- &
                    cat /proc/$PPID/task/*/children /proc/$$/task/*/children"""
        started = self.shell(script, "--sm").stdout.split()
        self.assertGreaterEqual(len(started), 4)
        self.assertEqual([pid for pid in started if is_running(pid)], [])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_signal_ends_it_as_tidily(self):
        with simulation("fattree2:4", "--sm") as fabric:
            fabric.process.terminate()
            self.assertEqual(fabric.process.wait(), 128 + signal.SIGTERM)
            self.assertFalse(fabric.folder.exists())

    def test_it_runs_from_an_installed_prefix(self):
        prefix = self.folder / "a prefix"
        run("cmake", "--install", Path(IBWEAVE).parent, "--prefix", prefix)
        done = run(prefix / "bin/ibweave", "sim", "fattree2:4", "--", "ibstat", "-l")
        self.assertEqual((done.stdout, done.stderr), ("sim0\n", ""))


class Privacy(TestCase):
    def test_simulations_are_apart_and_their_owners_alone(self):
        with simulation("fattree2:4", "--sm") as one, simulation("fattree2:6") as other:
            one.ibweave("fault", "cut", "node00001")
            self.assertEqual((len(one.lids()), len(other.lids())), (13, 27))
            self.assertEqual(stat.S_IMODE(one.folder.stat().st_mode), 0o700)
            self.assertTrue(list(one.folder.glob("state/0x*/*")))

    def test_a_program_that_outlives_the_simulator_gets_errors(self):
        with simulation("fattree2:4", "--sm") as fabric:
            port = Port(fabric, "node00001")
            self.addCleanup(port.close)
            agent = port.register(DIRECTED)
        for call in port.receive, lambda: port.send(agent, smp(GET, 999, 0x10, [1])):
            with self.assertRaises(OSError) as caught:
                call()
            self.assertEqual(caught.exception.errno, errno.ENODEV)
        self.assertIn("cannot be reached", fabric.run("smpquery", "-D", "ND", 0, status=255).stderr)
        fabric.ibweave("sm", "--once", status=3)
        fabric.ibweave("fault", "cut", "node00001", status=3)
        self.assertFalse(fabric.folder.exists())

    def test_the_manager_goes_with_a_simulator_that_is_killed(self):
        with simulation("fattree2:4", "--sm") as fabric:
            self.addCleanup(run, "rm", "-r", fabric.folder)
            pid = fabric.process.pid
            manager = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
            fabric.process.kill()
        wait_for(lambda: not is_running(manager), "the manager to end")


class Copies(TestCase):
    def test_a_file_comes_back_as_it_was(self):
        site = self.write("site.topo", SITE)
        for flags in [], ["--sm"]:
            self.assertEqual(facts(ibweave("sim", site, *flags, "--", "ibnetdiscover").stdout),
                             facts(SITE))

    def test_real_fabrics_come_back_as_they_were(self):
        for name in "ufm-lab-small", "topograph-ndr", "selene-storage-hdr", "ufm-cs8500-putty-hdr":
            path = shared(f"data/topologies/{name}.topo")
            copy = ibweave("sim", path, "--", "ibnetdiscover", "-o", 16).stdout
            self.assertFalse(sorted(set(facts(copy)) ^ set(facts(path.read_text())))[:5], name)


class Naming(TestCase):
    def setUp(self):
        super().setUp()
        self.site = self.write("site.topo", SITE)
        self.fabric = self.enterContext(simulation(self.site))

    def test_sim_host_takes_any_name(self):
        for host, guids in ((None, [0x201]), ("twin HCA-2", [0x301, 0x302]), ("top", [0x100]),
                            ("0x0000000000000302", [0x302]), ("H-0000000000000300:1", [0x301])):
            listed = self.fabric.run("ibstat", "-p", host=host).stdout.split()
            self.assertEqual([int(guid, 16) for guid in listed], guids, host)

    def test_an_unknown_or_ambiguous_name_lists_candidates(self):
        for name in "twin", "twim HCA-1":
            for done in (self.fabric.run("smpquery", "-D", "ND", 0, host=name, status=255),
                         self.fabric.ibweave("fault", "off", name, status=2),
                         ibweave("sim", self.site, "--", "true", status=2,
                                 env=os.environ | {"SIM_HOST": name})):
                self.assertRegex(done.stderr, '"twin HCA-1".*"twin HCA-2"')

    def test_bad_faults_are_refused(self):
        for words, cause in ((["kut", "top:1"], "cut"), (["cut"], "usage: cut PORT"),
                             (["cut", "top"], "from :1 to :8"), (["cut", "top:3"], "no cable"),
                             (["degrade", "top:1", "3x"], "no width"), (["loss", 101], "0 to 100"),
                             (["errors", "top:1", "symbol=1"], "symbol_errors"),
                             (["off", "x" * 5000], "at most"), (["off", "\x1b[2J"], "no node")):
            done = self.fabric.ibweave("fault", *words, status=2)
            self.assertIn(cause, done.stderr)
            self.assertNotIn("\x1b", done.stderr)
        self.assertIn("ibweave sim", ibweave("fault", "cut", "top:1", status=3).stderr)

    def test_a_fault_reports_as_json(self):
        report = json.loads(self.fabric.ibweave("fault", "--json", "degrade", "top:1", "1x").stdout)
        self.assertEqual((report["state"], report["rate"]), ("Init", "1X FDR10"))


class Chance(unittest.TestCase):
    def test_a_seed_replays_losses_and_traffic(self):
        def outcome(seed):
            with simulation("fattree3:4", "--seed", seed) as fabric:
                fabric.ibweave("sm", "--once")
                flows = fabric.ibweave("fault", "traffic", "uniform", "load=100").stdout
                fabric.ibweave("fault", "loss", 30)
                with contextlib.closing(Port(fabric, "node00000")) as port:
                    agent = port.register(DIRECTED)
                    for tid in range(100):
                        port.send(agent, smp(GET, tid, 0x10, [1]), timeout_ms=1)
                    return flows, {reply.tid & 0xff for _ in range(100)
                                   if (reply := port.receive()).status}

        first = outcome(1)
        self.assertIn(len(first[1]), range(35, 66))
        self.assertEqual(outcome(1), first)
        self.assertNotEqual(outcome(2), first)


if __name__ == "__main__":
    unittest.main()
