"""Runs the `python` and `sh` code blocks of a Markdown page, in order, against a test agent.

    page = run_page("docs/client.md", agent_url)
    page.names["decision"]    # the Python blocks share one namespace
    page.outputs[0]           # what each block printed

The address 127.0.0.1:8000 in a block becomes the agent's. Each `sh` block has a shell of its own,
with `banditd` on PATH. A block directly under the line `<!-- not run -->` is left out.
A path that ends in `#anchor` stands for the `##` section with that heading.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
DOCUMENTED_URL = "http://127.0.0.1:8000"
FENCE = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SECTION = re.compile(r"^## ([^\n]+).*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)
CLIENT_WITHOUT_URL = re.compile(r"\b(Async)?Client\(\s*(\)|(?!url=)\w+=)")


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def read(path):
    """The page or its section, with blank lines above it so that line numbers hold."""
    file, _, wanted = str(path).partition("#")
    text = (ROOT / file).read_text()
    if not wanted:
        return text
    [section] = (each for each in SECTION.finditer(text) if anchor(each[1]) == wanted)
    return "\n" * text.count("\n", 0, section.start()) + section[0]


def blocks(path, languages=("python", "sh")):
    text = read(path)
    return [
        Block(fence[2], fence[3], text.count("\n", 0, fence.start(3)))
        for fence in FENCE.finditer(text)
        if fence[2] in languages and not fence[1]
    ]


def environment(url):
    """For a child process that must reach this agent, and no proxy."""
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "BANDITD_URL": url,
        "no_proxy": "127.0.0.1",
    }


class Page:
    """Iterate over `blocks` and `run` each one, to look at the agent in between."""

    def __init__(self, path, url, names=None):
        self.path = ROOT / str(path).partition("#")[0]
        self.url = url
        self.blocks = blocks(path)
        self.names = {"__name__": "page", **(names or {})}
        self.outputs = []
        assert self.blocks, f"{path} has no code to run"

    @property
    def output(self):
        return "".join(self.outputs)

    def run(self, block):
        code = block.code.replace(DOCUMENTED_URL, self.url)
        code = code.replace("127.0.0.1:8000", self.url.removeprefix("http://"))
        runner = self._python if block.language == "python" else self._shell
        self.outputs.append(runner(code, block.line))
        return self.outputs[-1]

    def _python(self, code, line):
        # The default address may be a developer's own agent.
        assert not CLIENT_WITHOUT_URL.search(code), f"{self.path}:{line}: give the client its URL"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            # Padded, so that a traceback shows the page's own lines.
            exec(compile("\n" * line + code, self.path, "exec"), self.names)
        return printed.getvalue()

    def _shell(self, code, line):
        with tempfile.TemporaryDirectory() as directory:
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", code],
                cwd=directory,
                env=environment(self.url),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=60,
            )
        assert done.returncode == 0, f"{self.path}:{line} failed:\n{done.stdout}{done.stderr}"
        return done.stdout


def run_page(path, url, names=None):
    """Run every block of `path`, which is relative to the repository. `names` are predefined."""
    page = Page(path, url, names)
    for block in page.blocks:
        page.run(block)
    return page
