import re

import pytest

from agent.http.access import Role, role_needed
from agent.http.dashboard import FILES, FOLDER


def test_every_file_has_the_policy_and_can_be_cached(api):
    for path in ["/", *(f"/dashboard/{name}" for name in FILES)]:
        response = api.head(path)
        assert response.status_code == 200
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert not re.search(r"unsafe|http|sha256|\*", policy)
        assert api.get(path, headers={"if-none-match": response.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("name", ["nothing.js", "..%2Fapp.py", "..%2F__init__.py", "vendor", "%00"])
def test_no_other_file_is_served(api, name):
    response = api.get(f"/dashboard/{name}")
    assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")


def test_the_note_on_the_charting_library_names_its_version():
    version = re.search(r"Chart\.js v(\S+)", (FOLDER / "vendor/chart.umd.min.js").read_text())[1]
    assert (FOLDER / "vendor/README.md").read_text().startswith(f"# Chart.js {version}\n")


def test_only_reading_the_files_needs_no_key():
    assert role_needed("GET", "/") == role_needed("GET", "/dashboard/main.js") == Role.ANYONE
    assert role_needed("GET", "/experiments/dashboard/log") == Role.READ
    assert role_needed("POST", "/") == Role.ADMIN
