"""The system's Firefox and WebKitGTK. Playwright needs its own builds of both."""

import contextlib
import json
import os
import shutil
import socket
import subprocess

import httpx

from tests.processes import free_port, wait_until

# WebDriver's commands, by their names in Firefox's Marionette protocol.
ROUTES = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
    "ElementSendKeys": "element/{id}/value",
}
# Firefox would start processes for pages that the test never opens.
PREFERENCES = {
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "extensions.webextensions.remote": False,
}


class Tab:
    """The few methods of Playwright's page that a test needs."""

    def __init__(self, send):
        self._send = send

    def goto(self, url):
        self._send("Navigate", url=url)

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        self._send("ElementClick", id=self._find(selector))

    def fill(self, selector, text):
        self._send("ElementSendKeys", id=self._find(selector), text=text)

    def _find(self, selector):
        (reference,) = self._send("FindElement", using="css selector", value=selector).values()
        return reference


@contextlib.contextmanager
def _running(program, *args, **options):
    assert shutil.which(program), f"this test needs {program} on PATH: run make test"
    with subprocess.Popen([program, *args], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def firefox(directory):
    port = free_port()
    preferences = PREFERENCES | {"marionette.port": port}
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items()]
    (directory / "user.js").write_text("\n".join(lines))
    program = shutil.which("firefox-esr") or "firefox"
    with _running(program, "--headless", "--marionette", "--profile", directory):
        wait_until(lambda: _listens(port))
        with socket.create_connection(("127.0.0.1", port), 90) as link, link.makefile("rb") as file:

            def receive():
                length = b"".join(iter(lambda: file.read(1) or b":", b":"))
                return json.loads(file.read(int(length)))

            def send(command, **body):
                message = json.dumps([0, 0, f"WebDriver:{command}", body]).encode()
                link.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive()
                assert not error, error
                return (result or {}).get("value")

            receive()  # its greeting
            send("NewSession")
            yield Tab(send)


@contextlib.contextmanager
def webkit(directory):
    """It has no headless mode, so it gets a virtual screen."""
    port = free_port()
    screen = ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with contextlib.ExitStack() as stack:
        xvfb = stack.enter_context(_running("Xvfb", *screen, stdout=subprocess.PIPE, text=True))
        display = f":{xvfb.stdout.readline().strip()}"
        env = os.environ | {"DISPLAY": display, "XDG_CACHE_HOME": str(directory)}
        env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # or it emulates a graphics card
        stack.enter_context(_running("WebKitWebDriver", f"--port={port}", env=env))
        wait_until(lambda: _listens(port))
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=90)
        stack.enter_context(client)

        def post(path, **body):
            answer = client.post(path, json=body)
            assert answer.is_success, answer.text
            return answer.json()["value"]

        session = f"/session/{post('/session', capabilities={})['sessionId']}"
        stack.callback(client.delete, session)
        yield Tab(lambda name, **body: post(f"{session}/{ROUTES[name].format(**body)}", **body))
