"""Debian's ibsim, an outside judge for the tests and the benchmarks."""
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LIMITS = ["-N", "50000", "-S", "4500", "-P", "330000", "-L", "49152"]


@dataclass
class Ibsim:
    """A program is on the fabric when it runs with `env`, in `folder`."""
    process: "subprocess.Popen[str]"
    folder: Path
    env: dict[str, str]

    def console(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)


def sanitizer_settings(folder: Path) -> dict[str, str]:
    """Its client library copies as much as read() asks for, out of a smaller block of its own."""
    (folder / "asan").write_text("interceptor_via_lib:libumad2sim.so\n")
    return {"ASAN_OPTIONS": f"verify_asan_link_order=0:suppressions={folder}/asan"}


@contextlib.contextmanager
def ibsim(topology: Path) -> Iterator[Ibsim]:
    with tempfile.TemporaryDirectory(prefix="ibsim") as name:
        folder = Path(name)
        log = folder / "ibsim.log"
        env = os.environ | {"IBSIM_SOCKNAME": folder.name, "OSM_CACHE_DIR": name,
                            "OSM_TMP_DIR": name, "IBWEAVE_STATE_ROOT": name}
        command = ["stdbuf", "-oL", "ibsim", "-s", *LIMITS, str(topology)]
        with log.open("w") as output, subprocess.Popen(
                command, env=env, text=True, stdin=subprocess.PIPE, stdout=output,
                stderr=subprocess.STDOUT) as process:
            try:
                while b"simulator ready" not in log.read_bytes():
                    if process.poll() is not None:
                        raise RuntimeError(f"ibsim refused {topology}: {log.read_text()[-300:]}")
                    time.sleep(0.01)
                preload = next(Path("/usr/lib").glob("*/umad2sim/libumad2sim.so"))
                yield Ibsim(process, folder,
                            env | {"LD_PRELOAD": str(preload)} | sanitizer_settings(folder))
            finally:
                process.kill()
