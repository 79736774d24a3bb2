"""Clicks a page's button under Node, with the few browser objects that its script touches."""

import json
import subprocess

BROWSER = """
const { script, dataset, origin } = JSON.parse(process.argv[1]);
const beacons = [];
let click;
const button = { dataset, addEventListener: (event, listener) => {
  if (event === "click") click = listener;
} };
// As a browser sends a string: plain text, with its Origin and no key.
const sendBeacon = (url, body) =>
  beacons.push(fetch(url, { method: "POST", body, headers: { Origin: origin } }));
new Function("document", "navigator", script)({ getElementById: () => button }, { sendBeacon });
click();
Promise.all(beacons).then((all) => console.log(JSON.stringify(all.map((one) => one.status))));
"""


def click(script, dataset, origin):
    """The HTTP status of each beacon that the click sent."""
    page = json.dumps({"script": script, "dataset": dataset, "origin": origin})
    done = subprocess.run(["node", "-e", BROWSER, page], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
