"""The ETag of the settings, by which nobody overwrites a change that they have not seen."""

import pytest

from tests.agent.rig import NAME, refusal

PATH = f"/experiments/{NAME}"
CHANGED = (412, "changed_meanwhile")


def etag(rig):
    return rig.get(PATH).headers["etag"]


def test_it_follows_the_settings_and_not_the_traffic(rig):
    created = rig.post("/experiments", {"name": NAME, "arms": ["a", "b"]}).headers["etag"]
    rig.observe(rig.choose())
    assert etag(rig.worker()) == rig.patch(PATH, {"holdout": 0}).headers["etag"] == created
    seen = {created}
    for change in ({"holdout": 0.1}, {"arms": [{"name": "a", "payload": 1}]}, {"policy": "ucb1"}):
        seen.add(rig.patch(PATH, change).headers["etag"])
        assert etag(rig) in seen
    assert len(seen) == 4


def test_a_change_or_delete_that_is_out_of_date_does_nothing(rig):
    rig.create()
    old = {"If-Match": etag(rig)}
    rig.worker().update(holdout=0.1)
    assert refusal(rig.patch(PATH, {"holdout": 0.2}, headers=old)) == CHANGED
    assert refusal(rig.delete(PATH, headers=old)) == CHANGED
    assert rig.state()["holdout"] == 0.1
    assert rig.delete(PATH, headers={"If-Match": etag(rig)}).status_code == 204
    assert refusal(rig.delete(PATH, headers=old))[0] == 404
    rig.create()
    assert refusal(rig.delete(PATH, headers=old)) == CHANGED


def test_of_changes_that_race_from_one_reading_only_one_is_made(rig):
    rig.create()
    headers = {"If-Match": etag(rig)}
    sent = [rig.worker().send("PATCH", PATH, {"margin": n / 10}, headers=headers) for n in range(4)]
    statuses = [each.status_code for each in rig.together(sent)]
    assert sorted(statuses) == [200, 412, 412, 412]
    assert rig.state()["margin"] == statuses.index(200) / 10


@pytest.mark.parametrize(
    ("form", "status"),
    [("*", 200), ('W/"{}"', 200), ('"other", "{}"', 200), ("{}", 200), ('"{}0"', 412), ("", 412)],
)
def test_the_forms_of_the_header(rig, form, status):
    rig.create()
    headers = {"If-Match": form.format(etag(rig).strip('"'))}
    assert rig.patch(PATH, {"holdout": 0.1}, headers=headers).status_code == status
