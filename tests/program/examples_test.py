"""Runs the example of every --help, and the shell examples of the README and docs/.

Each runs in a scratch folder, inside `ibweave sim fattree2:16 --sm`. In an `sh` block every command
must end with status 0. In a `console` block the lines after `$ ` may end with 1 too, and the other
lines must appear in their output, but for numbers, GUIDs, spacing and lines with `...`. A block
whose language is followed by a file's name is saved for the rest of its page. A comment above a
block may hold these, one a line:

    in: FABRIC [FLAG]...    another simulation
    before: SHELL           commands that prepare for it
    keeps running           its last command does not end
    not run: WHY

A block that would touch the machine itself, such as with sudo or in /etc, is never run.
"""
import re
import subprocess
import tempfile
import unittest

from support import IBWEAVE, ROOT, TestCase, ibweave

BLOCK = re.compile(r"(?:^<!--((?:(?!-->).)*)-->\n+)?^```(\w*) *(\S*)\n(.*?)^```$", re.M | re.S)
TOUCHES_THE_MACHINE = re.compile(
    r"(^|[;&|]) *(\$ )?(sudo|make|apt|apt-get|git|systemctl|journalctl|curl|ssh)\b|/(etc|var|usr)/",
    re.M)
HELP_REMARKS = {"adapters": {"not run": "it reads this machine's own"},
                "monitor": {"keeps running": ""},
                "capture": {"keeps running": ""},
                "decode": {"before": "ibweave sm --once --fabric fattree2:4 --capture sweep.pcap"}}
ALLOW_FAULTS = "set +e; trap 'status=$?; [ $status = 1 ] || exit $status' ERR"


def plain(text):
    text = re.sub(r" \(0x[0-9a-f]{16}\)", "", text)
    return re.sub(r"\s+", " ", re.sub(r"0x[0-9a-f]+|[\d.]*\d( [kMG]?B)?", "0", text)).strip()


class Examples(TestCase):
    def run_script(self, script, remarks):
        script = re.sub(r"(--interval|--for) [\d.]+", r"\1 0.1", script)
        script = re.sub(r"ibweave monitor\b(.*?)(?=$| +[#&])",
                        r"ibweave monitor\1 --listen 127.0.0.1:0", script, flags=re.M)
        with tempfile.TemporaryFile("w+") as output:
            process = self.start(
                IBWEAVE, "sim", *remarks.get("in", "fattree2:16 --sm").split(), "--", "bash", "-ec",
                f"{{ {remarks.get('before', ':')}\n}} >/dev/null\n{script}\n:", cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            try:
                status = process.wait(1 if "keeps running" in remarks else 60)
            except subprocess.TimeoutExpired:
                status = "running"
                process.terminate()
                process.wait()
            output.seek(0)
            text = output.read()
        self.assertEqual(status, "running" if "keeps running" in remarks else 0, text[-1000:])
        return text

    def run_block(self, remarks, language, text):
        if language == "sh":
            self.run_script(text, remarks)
            return
        lines = text.replace("\\\n", "").splitlines()
        commands = [line[2:] for line in lines if line.startswith("$ ")]
        output = self.run_script("\n".join([ALLOW_FAULTS, *commands]), remarks)
        for line in lines:
            if not (line.startswith("$ ") or "..." in line or "keeps running" in remarks):
                self.assertTrue(plain(line) in plain(output), f"{line}\nis not in\n{output}")

    def test_pages(self):
        count = 0
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            self.setUp()
            for remark, language, name, text in BLOCK.findall(page.read_text()):
                remarks = dict(re.findall(r"(?m)^ *(\w[^:\n]*?) *(?:: *(.*))?$", remark))
                if name:
                    self.write(name, text)
                elif (language in ("sh", "console") and "not run" not in remarks
                      and not TOUCHES_THE_MACHINE.search(text)):
                    count += 1
                    with self.subTest(page=page.name, block=text.splitlines()[0]):
                        self.run_block(remarks, language, text)
        self.assertGreater(count, 10)

    def test_help(self):
        commands = re.findall(r"^  (\w+)  +[A-Z]", ibweave("--help").stdout, re.M)
        self.assertIn("sm", commands)
        for words in [[], *([command] for command in commands)]:
            with self.subTest(command=words):
                example = re.search(r"^Example.*:\n((?:  .*\n)+)\Z",
                                    ibweave(*words, "--help").stdout, re.M)[1]
                self.assertIn(" ".join(["ibweave", *words]), example)
                remarks = HELP_REMARKS.get("".join(words), {})
                if "not run" not in remarks:
                    self.run_script(f"{ALLOW_FAULTS}\n{example}", remarks)


if __name__ == "__main__":
    unittest.main()
