"""The console's API and its monitoring endpoints, on a real line."""

from unittest.mock import Mock

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from inspector.console.line_routes import PAGE
from inspector.console.overview import Overview
from inspector.errors import InputError
from inspector.records.images import encode_image, load_image
from inspector.simulator.cards import scans
from inspector.simulator.setup import Setup
from tests.console.rig import ConsoleLine
from tests.line.rig import good_cards
from tests.support import WINDOWS, wait_for


@pytest.fixture
def line(tmp_path):
    settings = {"console": {"password": "a password"}, "station": {"stop_after_rejects": 0}}
    with ConsoleLine(
        tmp_path, good_cards(4), camera={"trigger": "software", "loop": True}, **settings
    ) as line:
        yield line
    assert "Traceback" not in line.log


def metrics(line):
    families = text_string_to_metric_families(line.http.get("/metrics").text)
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def listed(line):
    return line.get("scans")["scans"]


def remove(line, scan):
    return line.post("scans/remove", stamps={scan["name"]: scan["stamp"]})


def trained(line):
    return wait_for(lambda: (state := line.get("training"))["progress"] is None and state, 240)


def test_a_plant_and_a_restarted_console_see_what_the_journal_holds(line):
    rejects = PAGE + 3
    verdicts = [line.trigger() for _ in range(4 + rejects)]  # past the list's end, no number is expected
    wait_for(lambda: metrics(line)["inspector_verdicts_total no_expected"] == rejects)
    seen = metrics(line)
    assert seen["inspector_latency_seconds_count"] == len(verdicts)
    assert (seen["inspector_up"], seen["inspector_ready"], seen["inspector_verdicts_total ok"]) == (1, 1, 4)
    assert seen[f"inspector_model_info {verdicts[0].model}"] == 1
    assert line.http.get("/health").json() == {"ready": True, "state": "running"}

    first = line.get("cards")
    second = line.get("cards", before=first["cards"][-1]["seq"])
    assert (first["more"], second["more"]) == (True, False)
    assert [card["seq"] for card in first["cards"] + second["cards"]] == list(range(len(verdicts), 4, -1))
    assert line.get("cards", reason="late")["cards"] == []
    assert line.get("cards", number=verdicts[0].expected)["cards"][-1]["verdict"] == "pass"
    for path in "cards?number=1", "cards?before=-1", f"cards/{2**64}", "jobs/9", "jobs/9/reprint.csv":
        assert line.http.get(f"/api/{path}").status_code == 400
    report = line.http.get("/api/report?job=1")
    assert "job.csv" in report.text
    assert report.headers["content-security-policy"].startswith("sandbox;")

    quiet = Mock(status=line.status(), recent=list, ask=Mock(side_effect=InputError))  # no reject is recent
    assert Overview(quiet, line.config.data, str).get()["reject"] == verdicts[-1]

    killed = line.processes()["console"]
    killed.kill()
    assert line.trigger().seq == len(verdicts) + 1
    wait_for(line.is_healthy)
    wait_for(lambda: line.get("line")["recent"] == {"cards": len(verdicts) + 1, "passed": 4})


def test_retraining_beside_the_line_and_going_back(line):
    old = line.status().model
    assert "Add scans" in line.post("training").json()["detail"]
    card = line.cards[0]
    line.trigger(expected=card.expected)
    assert [line.post("scans/capture", of="card").json()["added"] for _ in range(2)] == [1, 0]
    assert [(scan["name"], scan["number"]) for scan in listed(line)] == [("card-1.png", card.expected)]
    assert (load_image(line.config.data / "teach/scans/card-1.png") == card.frame).all()

    line.post("training").raise_for_status()
    assert "scan" in trained(line)["failure"]["message"]  # one is too few

    line.trigger(expected=card.expected)  # the second card, so a reject
    wait_for(lambda: line.post("scans/reject", seq=2).is_success)
    line.post("scans/capture", of="view").raise_for_status()
    added, looked = listed(line)[:2]
    assert (added["number"], looked["number"]) == (card.expected, "")
    remove(line, added).raise_for_status()
    assert trained(line)["failure"] is None  # it counted other scans
    files = {f"{each.printed}.png": encode_image(each.frame) for each in scans(Setup(), 12)}
    assert line.post("scans/upload", batch=line.upload(files)).json()["labelled"] == 12

    line.post("training").raise_for_status()
    assert line.trigger(expected=line.cards[2].expected).passed
    candidate = trained(line)["candidate"]
    line.post("training").raise_for_status()
    lowest = psutil.IDLE_PRIORITY_CLASS if WINDOWS else 19
    [trainer] = wait_for(
        lambda: [each for each in line.processes()["console"].children() if each.nice() == lowest]
    )
    assert "under way" in remove(line, looked).json()["detail"]
    line.post("training/cancel")
    assert (trained(line)["failure"], trained(line)["candidate"]) == (None, candidate)
    assert not psutil.pid_exists(trainer.pid)

    assert candidate["against"] == old == line.status().model
    assert [candidate["comparisons"][name]["cards"] for name in ("scans", "cards")] == [14, 3]
    assert "replaced" in line.post("model", model="gone", premise={}).json()["detail"]
    assert not line.post("model", model=candidate["model"], premise={"model": "other"}).is_success
    line.post("model", model=candidate["model"], premise={"model": old}).raise_for_status()
    assert line.trigger(expected=line.cards[3].expected).model == candidate["model"] != old
    line.post("model", model=old, premise={}).raise_for_status()
    assert line.status().model == old
    assert [event.kind for event in line.events() if event.by == 'console at 127.0.0.1, who says "ada"'] == [
        *["scans_added", "training_started", "scans_added", "scans_added", "scans_removed", "scans_added"],
        *["training_started", "training_started", "model", "model"],
    ]
