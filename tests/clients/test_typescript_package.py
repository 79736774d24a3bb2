"""The packed TypeScript client, installed outside the checkout, and the code in its pages."""

import json

import pytest

from banditd_client import Client
from tests.javascript import CLIENT, TSC, install, run, tarball
from tests.pages import DOCUMENTED_URL, blocks
from tests.processes import AgentProcess

COMMON_JS = """
import { ApiError, Client } from "banditd-client";
const client = new Client("http://127.0.0.1:8000");
// @ts-expect-error the types have been found
() => client.choose({});
client.getExperiment("missing").catch((error) => console.log(error instanceof ApiError));
"""


@pytest.fixture(scope="module")
def agent():
    with AgentProcess() as agent, Client(agent.url) as admin:
        yield agent.url, admin


def code(page, language, url):
    # The pages' deadlines suit a web request, and a busy test machine would miss them.
    text = "".join(block.code for block in blocks(page, [language]))
    client = f'new Client("{DOCUMENTED_URL}"'
    return text.replace(client, client + ", { timeoutMs: 30_000 }").replace(DOCUMENTED_URL, url)


@pytest.fixture(scope="module")
def application(agent, tmp_path_factory):
    folder, url = install(tmp_path_factory.mktemp("application")), agent[0]
    sources = {
        "manual.mts": code("docs/client.md", "ts", url),
        "readme.mts": code("clients/js/README.md", "ts", url),
        "old.cts": COMMON_JS.replace(DOCUMENTED_URL, url),
    }
    for name, text in sources.items():
        (folder / name).write_text(text)
    # Of the two module settings for Node, this one still refuses to `require` an ES module.
    options = ["--strict", "--module", "node16", "--target", "es2022", "--skipDefaultLibCheck"]
    run("node", TSC, *options, *sources, cwd=folder)
    return folder


def successes(admin, name):
    return sum(arm["successes"] for arm in admin.get_experiment(name)["arms"])


def test_it_is_imported_as_its_pages_show(application, agent):
    assert run("node", "manual.mjs", cwd=application).endswith(" null false\n")
    run("node", "readme.mjs", cwd=application)
    admin = agent[1]
    assert (successes(admin, "hero"), successes(admin, "button")) == (2, 1)
    assert admin.get_experiment("hero")["holdout"] == 0.1


def test_it_is_required(application):
    found = run("node", "--print", "require.resolve('banditd-client')", cwd=application)
    assert found.endswith("/dist/cjs/index.js\n")
    assert run("node", "old.cjs", cwd=application) == "true\n"


def test_it_depends_on_nothing(application):
    package = json.loads((application / "node_modules/banditd-client/package.json").read_text())
    assert [field for field in package if field.endswith("ependencies")] == ["devDependencies"]


def test_the_openfeature_pages_browser_code_gets_a_decision(agent):
    tarball()
    url, admin = agent
    admin.create_experiment("banner-flag", ["bold"])
    script = code("docs/openfeature.md", "js", url)
    value, decision_id = run("node", "--input-type=module", cwd=CLIENT, input=script).split()
    assert (value, admin.observe(decision_id, 1, timeout=30).status) == ("bold", "recorded")
