"""What is installed, used from where it is installed."""
import configparser
import os
import pty
import re
import select
import shlex
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import IBWEAVE, ROOT, TestCase, ibweave, run, wait_for

BUILD = Path(IBWEAVE).parent
SANITIZE = ("-fsanitize=address,undefined"
            if "IBWEAVE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text() else "")
COMMANDS = re.findall(r"^COMMAND\((\w+)\)", (ROOT / "src/cli/commands.def").read_text(), re.M)
prefix = Path()


def setUpModule():
    global prefix
    prefix = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory(prefix="ibweave")))
    run("cmake", "--install", BUILD, "--prefix", prefix)


def installed(pattern):
    (path,) = prefix.glob(pattern)
    return path


def library_folder():
    return installed("**/libibweave.a").parent


def pkg_config(*flags):
    return run("pkg-config", *flags, "ibweave",
               env={"PKG_CONFIG_PATH": library_folder() / "pkgconfig"}).stdout.split()


def flags_in_help(command):
    return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", ibweave(command, "--help").stdout, re.M))


class Program(TestCase):
    def test_simulates_with_its_own_libibumad(self):
        output = run(prefix / "bin/ibweave", "sim", "fattree2:4", "--sm", "--", "sh", "-c",
                     "ibhosts; echo $LD_PRELOAD").stdout
        self.assertEqual(output.count("mlx5_0"), 8)
        self.assertIn(f"{prefix}/lib/ibweave/", output)
        self.assertEqual(installed("**/libibumad*"), prefix / "lib/ibweave/libibumad.so.3")

    def test_staging_names_the_final_place(self):
        run("cmake", "--install", BUILD, "--prefix", "/opt/site",
            env={**os.environ, "DESTDIR": self.folder})
        staged = self.folder / "opt/site"
        self.assertEqual({path.relative_to(staged) for path in self.folder.glob("*/*/**/*")},
                         {path.relative_to(prefix) for path in prefix.glob("**/*")})
        self.assertIn('"/opt/site/bin/ibweave"',
                      (staged / "lib/systemd/system/ibweave-sm.service").read_text())


class Library(TestCase):
    def compile(self, example, *libraries, compiler=("cc", "-std=c99")):
        run(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", *SANITIZE.split(),
            installed(f"share/doc/ibweave/examples/{example}.c"), "-o", self.folder / example,
            *pkg_config("--cflags"), *libraries)
        return self.folder / example

    def test_exports_what_the_header_declares_and_no_more(self):
        declared = set(re.findall(r"\b(ibw_\w+)\(", installed("include/*.h").read_text()))
        for scope, name in ("-D", "libibweave.so"), ("-g", "libibweave.a"):
            listing = run("nm", scope, "--defined-only", library_folder() / name).stdout
            self.assertEqual(set(re.findall(r" [B-Z] (\w+)", listing)), declared - {"ibw_listener"})

    def test_cannot_print_or_exit(self):
        listing = run("nm", "-D", "--undefined-only", library_folder() / "libibweave.so").stdout
        used = set(re.findall(r" U (\w+)", listing))
        self.assertIn("abort", used)
        self.assertFalse(used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit"})

    def test_examples_build_with_cmake_and_run(self):
        run("cmake", "-GNinja", "-S", installed("share/doc/ibweave/examples"), "-B", self.folder,
            f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={SANITIZE}")
        run("cmake", "--build", self.folder)
        self.assertEqual(run(self.folder / "survive_cut").stdout,
                         "leaf01:5 is Down, and every route is whole\n")
        self.assertIn("all 36 nodes", run(self.folder / "prove_routes", "fattree3:4").stdout)

        output = ibweave("sim", "fattree2:4", "--sm", "--", "sh", "-ec", """
            ibweave fault errors leaf01:3 symbol_errors=9 >/dev/null
            ibweave get node leaf01 node_guid
            ./port_errors
            ibnetdiscover > site.topo
            dump_fts > site.fts""", cwd=self.folder).stdout.split()
        self.assertEqual(output[2:], [f"{output[1]}:3", "symbol_errors=9"])
        prove = self.folder / "prove_routes", "site.topo", "site.fts"
        run(*prove, cwd=self.folder)
        tables = (self.folder / "site.fts").read_text()
        self.write("site.fts", re.sub(r"(?m)^0x0001 \d+", "0x0001 000", tables, count=1))
        self.assertIn("LID 1", run(*prove, cwd=self.folder, status=1).stderr)

    def test_links_statically_and_from_cxx(self):
        libraries = [flag.replace("-libweave", "-l:libibweave.a")
                     for flag in pkg_config("--libs", "--static")]
        run(self.compile("survive_cut", *libraries))
        program = self.compile("prove_routes", *pkg_config("--libs"), compiler=("c++", "-xc++"))
        run(program, "fattree2:4", env={"LD_LIBRARY_PATH": library_folder()})


class Manual(TestCase):
    def test_every_flag_is_on_its_page(self):
        pages = prefix / "share/man/man1"
        run("mandoc", "-T", "lint", "-W", "warning", *pages.iterdir())
        for command in COMMANDS:
            text = re.sub(".\b", "", run("mandoc", pages / f"ibweave-{command}.1").stdout)
            self.assertLessEqual(flags_in_help(command), set(text.split()), command)
            self.assertIn(f"ibweave-{command}", (pages / "ibweave.1").read_text())


class Completion(TestCase):
    def bash(self, line):
        words = line.split(" ")
        script = (f". {installed('share/bash-completion/completions/ibweave')}; COMP_WORDS=("
                  f"ibweave {shlex.join(words)}); COMP_CWORD={len(words)}; _ibweave {IBWEAVE};"
                  ' echo "${COMPREPLY[@]}"')
        done = run("bash", "-c", script)
        self.assertEqual(done.stderr, "")
        return set(done.stdout.split())

    def test_bash(self):
        self.assertEqual(self.bash(""), set(COMMANDS))
        for command in COMMANDS:
            self.assertEqual(self.bash(f"{command} --"), flags_in_help(command) | {"--help"})
        self.assertEqual(self.bash("ctl --state x re"), {"reload", "rebalance"})
        self.assertEqual(self.bash("get --json SwitchI"), {"SwitchInfo"})
        self.assertEqual(self.bash("fault cu"), {"cut"})
        for line in "ctl --state ", "ctl drain ", "sim x -- ls --", "nonsense ":
            self.assertEqual(self.bash(line), set(), line)

    def test_zsh(self):
        terminal, inner = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.write(".zshrc", f"fpath+={prefix}/share/zsh/site-functions\n"
                   "autoload compinit; compinit -u -D; PS1='ready>'\n")
        self.start("zsh", "-d", "-i", stdin=inner, stdout=inner, stderr=inner, cwd=self.folder,
                   start_new_session=True, env={"ZDOTDIR": self.folder, "TERM": "dumb",
                                                "PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        os.close(inner)
        screen = bytearray()

        def shows(text):
            while select.select([terminal], [], [], 0)[0]:
                screen.extend(os.read(terminal, 4096))
            return text.encode() in screen

        wait_for(lambda: shows("ready>"), "a prompt")
        for typed, expected in ("disc", "discover"), ("sm --dry", "-run"), ("ctl reb", "alance"):
            os.write(terminal, f"\x15ibweave {typed}\t".encode())
            wait_for(lambda: shows(expected), f"{typed} to be completed")


class Units(TestCase):
    def test_systemd_accepts_them(self):
        units = sorted(installed("lib/systemd/system").iterdir())
        self.assertEqual(len(units), 3)
        done = run("systemd-analyze", "verify", "--man=no", *units)
        self.assertEqual([line for line in done.stderr.splitlines() if "ibweave" in line], [])

    def serve(self, unit, flags="", instance=""):
        """Runs a unit's ExecStart in a simulation, and then its ExecReload for each line of input.
        Returns once it has said that it is ready and alive."""
        parser = configparser.ConfigParser(strict=False, interpolation=None)
        parser.read(installed(f"lib/systemd/system/{unit}.service"))
        start, reload = (parser["Service"].get(key, "").replace("%S/ibweave", "$IBWEAVE_STATE_ROOT")
                         .replace("%i", instance) for key in ("ExecStart", "ExecReload"))
        news = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        news.bind(str(self.folder / "news"))
        news.settimeout(30)
        process = self.start(
            IBWEAVE, "sim", "fattree2:4", "--", "sh", "-c",
            f"NOTIFY_SOCKET=news WATCHDOG_USEC=300000 {start} & "
            f"while read -r _; do {reload or ':'} >/dev/null; echo $?; done",
            cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, text=True, bufsize=1,
            env={**os.environ, "SM_FLAGS": flags, "MONITOR_FLAGS": flags})
        self.addCleanup(process.communicate)
        self.assertEqual([news.recv(64) for _ in range(3)], [b"READY=1"] + [b"WATCHDOG=1"] * 2)
        return process

    def reloads(self, process):
        print(file=process.stdin)
        return process.stdout.readline() == "0\n"

    def check_manager(self, unit, instance=""):
        self.write("partitions.conf", "Default=0x7fff : ALL=full;\n")
        process = self.serve(unit, "-P partitions.conf", instance)
        self.assertTrue(self.reloads(process))
        self.write("partitions.conf", "nonsense\n")
        self.assertFalse(self.reloads(process))

    def test_manager(self):
        self.check_manager("ibweave-sm")

    def test_manager_of_one_port(self):
        guid = ibweave("get", "node", "0", "port_guid", "--fabric", "fattree2:4").stdout.split()[1]
        self.check_manager("ibweave-sm@", guid)

    def test_monitor(self):
        self.serve("ibweave-monitor", "--listen 127.0.0.1:0")


if __name__ == "__main__":
    unittest.main()
