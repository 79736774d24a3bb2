"""A campaign through `banditd assign` and `banditd observe`, each killed midway and run again.

    python -m benchmarks.campaign [--rows 200000]

It exits 1 unless the agent's counts are the file's, and each command's peak memory is within a few
megabytes of what a tenth of the rows take. It reads the peak from /proc, so it needs Linux.
"""

import argparse
import csv
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from agent.process.local_redis import find_redis
from banditd.campaign.sending import MOST_ROWS
from banditd.temporary import temporary_agent
from banditd_client import Client

SPARE_MEGABYTES = 5
# The kernel's figure for a child would include the size of its parent.
MEASURED = """
from banditd.main import main
try:
    main()
finally:
    print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""

Counts = Counter[tuple[str, str]]  # by arm and by what is counted


class Run(NamedTuple):
    seconds: float
    megabytes: float
    summary: str


class Campaign(NamedTuple):
    runs: dict[str, Run]  # the second of each command, which ran to its end
    in_file: Counts
    in_agent: Counts


def campaign(url: str, rows: int) -> Campaign:
    name = f"campaign-{uuid4().hex}"
    with tempfile.TemporaryDirectory(prefix="banditd-bench-") as folder, Client(url) as client:
        client.create_experiment(name, ["a", "b", "c"], reward_type="amount", reward_cap=5_000)
        people, sent, orders = (Path(folder, f"{each}.csv") for each in ("list", "sent", "orders"))
        with people.open("w", encoding="utf-8-sig", newline="") as file:
            file.write("unit;name\r\n")
            file.writelines(f'{number:08};"Müller; {number}"\r\n' for number in range(rows))
        assign = ["assign", name, str(people), "--output", str(sent)]
        _kill_midway(assign, url, rows)
        if set(Path(folder).iterdir()) != {people}:
            raise SystemExit("the killed assign left a file")
        runs = {"assign": _run(assign, url)}
        in_file = _write_orders(sent, orders)
        observe = ["observe", name, str(orders), "--timezone", "UTC", "--date-order", "dmy"]
        _kill_midway(observe, url, rows)
        runs["observe"] = _run(observe, url)
        in_agent: Counts = Counter()
        for arm in client.get_experiment(name)["arms"]:
            in_agent[arm["name"], "decisions"] = arm["decisions"]
            in_agent[arm["name"], "successes"] = arm["successes"]
            in_agent[arm["name"], "failures"] = arm["failures"]
            in_agent[arm["name"], "cents"] = round(100 * arm["amount"]["total"])
        client.delete_experiment(name)
    return Campaign(runs, in_file, in_agent)


def faults(large: Campaign, small: Campaign) -> Iterator[str]:
    for each in (large, small):
        if each.in_agent != each.in_file:
            yield f"the file has {dict(each.in_file)}, and the agent {dict(each.in_agent)}"
    for command, run in large.runs.items():
        if run.megabytes > small.runs[command].megabytes + SPARE_MEGABYTES:
            yield f"the memory of {command} grows with the file"


def _write_orders(sent: Path, orders: Path) -> Counts:
    """A tenth buy, and some have a refund listed before the sale. Half go by unit."""
    counts: Counts = Counter()
    now = f"{datetime.now(UTC):%d.%m.%Y %H:%M:%S}"
    with sent.open(encoding="utf-8-sig") as source, orders.open("w", encoding="utf-8") as file:
        file.write("unit;arm;decision_id;reward;event_id;refund_of;occurred_at\n")
        for number, row in enumerate(csv.DictReader(source, delimiter=";")):
            arm = row["arm"]
            who = f"{row['unit']};{arm};{row['decision_id'] if number % 20 < 10 else ''}"
            cents = 0 if number % 10 else 999 + number % 150_000
            paid = f"{cents // 100:,}".replace(",", ".") + f",{cents % 100:02} €"
            if number % 200 in (0, 110):
                file.write(f"{who};-{paid};R{number};{number};{now}\n")
                cents = 0
            file.write(f"{who};{paid};{'' if number % 10 else number};;{now}\n")
            counts[arm, "decisions"] += 1
            counts[arm, "successes" if cents else "failures"] += 1
            counts[arm, "cents"] += cents
    return counts


def _command(arguments: list[str], url: str) -> list[str]:
    return [sys.executable, "-c", MEASURED, *arguments, "--url", url]


def _run(arguments: list[str], url: str) -> Run:
    started = time.monotonic()
    done = subprocess.run(_command(arguments, url), capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{arguments[0]} exited {done.returncode}:\n{done.stderr[-2000:]}")
    *printed, peak = done.stdout.strip().splitlines()
    summary = (printed or done.stderr.splitlines())[-1].removeprefix("banditd: ")
    return Run(time.monotonic() - started, int(peak.split()[1]) * 1024 / 1e6, summary)


def _kill_midway(arguments: list[str], url: str, rows: int) -> None:
    """At the worst moment: the agent has taken the middle batch, and its answer is on the way."""
    batches_left = max(1, rows // MOST_ROWS // 2)

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            nonlocal batches_left
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            agent = HTTPConnection(url.removeprefix("http://"), timeout=60)
            agent.request(self.command, self.path, body or None)
            answer = agent.getresponse()
            content = answer.read()
            agent.close()
            batches_left -= self.command == "POST"
            if batches_left:
                self.send_response_only(answer.status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
            else:
                child.kill()

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.timeout = 0.1
        command = _command(arguments, f"http://127.0.0.1:{relay.server_port}")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
            while batches_left and child.poll() is None:
                relay.handle_request()
    if child.returncode != -signal.SIGKILL:
        raise SystemExit(f"{arguments[0]} exited {child.returncode} before it could be killed")


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--rows", type=int, default=200_000)
    rows = parser.parse_args().rows
    if find_redis() is None:
        raise SystemExit("this benchmark needs redis-server or valkey-server on PATH")
    with temporary_agent() as url:
        small, large = campaign(url, rows // 10), campaign(url, rows)
    for each in (small, large):
        for command, run in each.runs.items():
            print(f"{command:8}{run.seconds:6.1f} s{run.megabytes:7.1f} MB  {run.summary}")
    found = list(faults(large, small))
    print("\n".join(found) or "The counts are the file's, and memory is flat.")
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
