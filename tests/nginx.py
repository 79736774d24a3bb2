"""A real nginx on a free loopback port, in front of an agent."""

import os
import shutil
import socket
from pathlib import Path

from tests.processes import Certificate, _Process

SHIPPED = Path(__file__).parents[1] / "deploy/nginx.conf"
TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]


class NginxProcess(_Process):
    """With nginx's defaults, and plain HTTP. The agent is at `url`, which has a sub-path."""

    def __init__(self, agent):
        self.program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        assert self.program, "the tests need nginx: run make test"
        super().__init__([], None)
        self.agent = agent
        self.url = f"http://127.0.0.1:{self.port}/banditd"

    def _site(self):
        location = f"location /banditd/ {{ proxy_pass {self.agent.url}/; }}"
        return f"server {{ listen 127.0.0.1:{self.port}; {location} }}"

    def _command(self):
        paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)
        file = self.directory / "nginx.conf"
        file.write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{ access_log off; {paths}\n{self._site()}\n}}"
        )
        return [self.program, "-p", self.directory, "-c", file]

    def _ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class ShippedNginx(NginxProcess):
    """deploy/nginx.conf, with only its addresses and its certificate changed."""

    def __init__(self, agent):
        super().__init__(agent)
        self.tls = Certificate(self.directory)
        self.url = self.url.replace("http:", "https:")

    def _site(self):
        site = SHIPPED.read_text()
        for theirs, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8000": f"127.0.0.1:{self.agent.port}",
            "/etc/ssl/certs/example.com.pem": self.tls.file,
            "/etc/ssl/private/example.com.key": self.tls.key,
        }.items():
            assert site.count(theirs) == 1
            site = site.replace(theirs, ours)
        return site
