"""The console loses no work, acts on what it shows, and stays true. One line and one browser serve all."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from inspector.console.accounts import Accounts
from inspector.jobs.tables import read_bytes
from inspector.records.images import save_image
from tests.console.rig import (
    ConsoleLine,
    choose_files,
    chromium,
    confirm,
    download,
    go,
    key_in,
    tap,
    touch_screen,
)
from tests.line.rig import good_cards, write_numbers
from tests.support import wait_for
from tests.two_fields import altered, two_field_model

CARDS = 12


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    camera = {"trigger": "software", "loop": True}
    with (
        chromium() as browser,
        ConsoleLine(tmp_path_factory.mktemp("line"), good_cards(CARDS), camera=camera, job=None) as line,
        touch_screen(browser, line.url) as page,
    ):
        yield line, page


@pytest.fixture
def line(running):
    line, _ = running
    yield line
    line.config.console.accounts.unlink(missing_ok=True)
    line.ask("clear")
    if line.status().job:
        line.ask("close_job")
    if scans := line.get("scans")["scans"]:
        line.post("scans/remove", stamps={scan["name"]: scan["stamp"] for scan in scans})


@pytest.fixture
def page(running):
    _, page = running
    page.goto(f"{page.url.partition('#')[0]}#line")
    page.reload()
    return page


def coming(line, count):
    """The numbers of the cards that the camera will show next."""
    shown = sum(bool(verdict.frame) for verdict in line.verdicts())
    return [line.cards[(shown + index) % CARDS].expected for index in range(count)]


def load(line, name, numbers):
    line.ask("load_job", file=str(write_numbers(line.folder / name, numbers)), reuse=True)


def test_a_dialog_changes_nothing_once_the_line_is_no_longer_as_it_shows(line, page):
    numbers = coming(line, 6)
    load(line, "main.csv", numbers[:5])
    go(page, "Job")
    tap(page, "Close the job")
    line.ask("close_job")
    load(line, "next.csv", [numbers[5], *numbers[:5]])
    tap(page, "Close the job")
    expect(page.get_by_role("alert")).to_contain_text("the open job is now next.csv")
    confirm(page, "Cancel")

    assert not any(line.trigger().passed for _ in range(2))
    expect(page.locator("#cause")).to_contain_text("seems to be record 4")
    tap(page, "Clear the stop")
    expect(page.locator("dialog")).to_contain_text("Move to record 4")
    line.ask("clear", follow=True)
    expect(page.locator("dialog")).to_have_count(0)
    assert line.trigger().passed


def test_the_page_says_only_what_is_so(line, page):
    state, toast = page.locator("#state"), page.locator("#toast")
    line.ask("load_job", name="forget the last card")
    line.trigger()
    line.ask("close_job")
    expect(state).to_have_text("No job")
    numbers = coming(line, 2)
    load(line, "short.csv", numbers)
    passed = line.trigger()

    go(page, "Job")
    choose_files(page, "Check a job file", line.folder / "short.csv")
    expect(page.locator("#open-job")).to_contain_text("record 2")
    tap(page, "Run as a reprint list")
    expect(page.locator("dialog")).to_contain_text("short.csv waits at record 2, with 1 record left")
    confirm(page, "Cancel")
    tap(page, "Start the job")
    expect(toast).to_have_text("short.csv was open already, and stays at record 2.")
    line.trigger()
    expect(state).to_have_text("List done")

    go(page, "Rejects")
    tap(page, "Find a number")
    page.get_by_role("textbox", name="Number").fill(passed.read)
    confirm(page, "Find")
    tap(page, f"Card {passed.seq} ")
    confirm(page, "Void this pass")
    assert not line.get(f"cards/{passed.seq}")["voided"]
    confirm(page, "Void")
    expect(page.locator("#cards .verdict b").first).to_have_text("VOID")


def test_views_follow_the_line_and_recover_from_an_outage(line, page):
    page.route("**/api/events*", lambda route: route.abort())
    go(page, "Log")
    line.ask("note", what="first_note")
    page.unroute("**/api/events*")
    expect(page.locator("#events")).to_contain_text("First note")
    line.ask("note", what="second_note")
    expect(page.locator("#events")).to_contain_text("Second note")

    line.trigger()
    page.route("**/api/cards?*", lambda route: route.abort())
    go(page, "Rejects")
    expect(page.locator("#trouble")).to_contain_text("out of date")
    page.unroute("**/api/cards?*")
    expect(page.locator("#cards .tile").first).to_be_visible()
    expect(page.locator("#trouble")).to_be_hidden()


def test_no_view_takes_a_touch_before_it_is_up_to_date(page):
    for view, asks in ("Rejects", "cards"), ("Job", "products"), ("Products", "products"), ("Teach", "scans"):
        section = page.locator(f"#{view.lower()}-view")
        page.route(f"**/api/{asks}?*", lambda route: route.abort())
        go(page, view)
        expect(page.locator("#trouble")).to_contain_text("out of date")
        expect(section).to_have_js_property("inert", True)
        page.unroute(f"**/api/{asks}?*")
        expect(section).to_have_js_property("inert", False)


def test_no_touch_or_label_loses_a_scan_and_no_secret_reaches_the_page(line, page, tmp_path):
    (folder := tmp_path / "batch").mkdir()
    for name, card in zip("ab", line.cards, strict=False):
        save_image(folder / f"{name}.png", card.frame[:60, :80])
    (folder / "labels.csv").write_text("file,iccid,pin\na.png,11112222,XQZW\nb.png,33334444,XQZV\n")
    go(page, "Teach")
    choose_files(page, "Upload", shutil.make_archive(tmp_path / "batch", "zip", tmp_path, "batch"))
    expect(page.locator("#scans .tile")).to_have_count(2)

    tap(page, "a.png")
    key_in(page, "5")
    tap(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("its iccid has 9 characters")
    tap(page, "Erase")
    page.get_by_label("pin").fill("XQZY")
    confirm(page, "Save and next")
    assert "a.png,11112222,XQZY" in read_bytes(line.config.data / "teach/scans/labels.csv").decode()
    assert "XQZ" not in str([line.get("scans"), line.events(), page.content()])

    confirm(page, "Remove the scan")
    expect(page.locator("dialog[open] h3")).to_have_text("Remove b.png?")
    confirm(page, "Cancel")
    first, _ = line.get("scans")["scans"]
    line.post("scans/remove", stamps={first["name"]: first["stamp"]})  # as from a second browser
    expect(page.locator("#scans .tile")).to_have_count(1)


def test_an_old_job_and_its_report_can_be_reached(line, page, tmp_path):
    load(line, "oldest.csv", coming(line, 3))
    line.ask("void", seq=line.trigger().seq)
    go(page, "Job")
    expect(page.locator("#open-job")).to_contain_text("record 2")  # or the move's premise would be old
    tap(page, "Move the position")
    key_in(page, "3")
    confirm(page, "Move")
    line.ask("close_job")
    expect(page.locator("#jobs")).to_contain_text("oldest.csv")
    tap(page, "Find")
    page.get_by_role("textbox").fill("OLDEST")
    confirm(page, "Find")
    expect(page.locator("#jobs .tile")).to_have_count(1)
    line.ask("note", what="after_the_job")
    tap(page, "oldest.csv")
    confirm(page, "Read the report")
    report = download(page, "Download", tmp_path).read_text()
    rows = re.findall(r"<td>([a-z ]+)</td><td>(local user|console at)", report)
    assert [what for what, _ in rows] == ["load job", "void", "move", "close job"]
    assert dict(rows)["move"] == "console at"
    newest = line.get("jobs")["jobs"][0]["id"]
    assert newest not in [job["id"] for job in line.get("jobs", before=newest)["jobs"]]


def test_a_change_needs_a_name_and_reusing_numbers_a_supervisor(line, page):
    numbers = coming(line, 2)
    load(line, "first.csv", numbers)
    assert line.trigger().passed
    line.ask("close_job")
    accounts = Accounts(line.config.console.accounts)
    accounts.add("Sam", "supervisor", "246810")
    accounts.add("Ada", "operator", "135790")
    assert line.post("changes", op="clear").status_code == 403

    go(page, "Job")
    choose_files(page, "Check a job file", write_numbers(line.folder / "again.csv", numbers[:1]))
    key_in(page, "1")
    tap(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("password is wrong")
    key_in(page, "135790")
    confirm(page, "Sign in")
    expect(page.locator("#account")).to_have_text("Ada")
    for path, body in ("changes", {"op": "accept_journal"}), ("model", {"model": "", "premise": {}}):
        assert page.request.post(f"{line.url}/api/{path}", data=body).json()["needs"] == "supervisor"

    tap(page, "Reuse the numbers")
    tap(page, "Reuse the numbers")
    expect(page.get_by_role("combobox", name="Name")).to_have_text("Sam")
    key_in(page, "246810")
    confirm(page, "Sign in")
    assert wait_for(lambda: line.status().job).name == "again.csv"
    assert line.events()[-1].by == "supervisor Sam at 127.0.0.1"
    accounts.set_password("Sam", "another one")
    expect(page.locator("#account")).to_have_text("Sign in")


def test_a_job_with_secrets_shows_none_and_is_closed_for_good(line, page, tmp_path):
    before = line.status().model_file
    line.ask("model", file=str(two_field_model(tmp_path)))
    [number] = coming(line, 1)
    (job := tmp_path / "pins.csv").write_text(f"iccid,pin\n{number},{altered(number)}\n")
    line.ask("load_job", file=str(job), reuse=True)
    assert line.trigger().field == "pin"
    expect(page.locator("#last-reject")).to_contain_text("Secret, so never shown")
    line.ask("close_job")
    line.ask("model", file=before)

    go(page, "Job")
    tap(page, "pins.csv")
    confirm(page, "Close for good")
    confirm(page, "Destroy its secrets")
    assert line.get("jobs")["jobs"][0]["for_good"]
