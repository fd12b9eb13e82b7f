"""An operator's shift, by touch alone, in Chromium, on the real processes."""

import re
import signal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from inspector.jobs.lists import read_list
from inspector.simulator.cards import card, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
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

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def expect_picture(place):
    expect(place.locator("img").first).not_to_have_js_property("naturalWidth", 0)


def test_a_whole_shift(browser, tmp_path):
    order = good_cards(12)
    wrong = card(Setup(), 0, 2, "wrong")
    # The third card is misprinted and the fifth is missing, so that the line slips against its list.
    cards = [*order[:2], wrong, order[3], *order[5:10]]
    job = write_numbers(tmp_path / f"{MARKUP}.csv", [each.expected for each in order])
    taught = list(scans(Setup(), 14))
    true_number = taught[0].printed
    write_scans(tmp_path / "scans", taught)
    labels, mistyped = tmp_path / "scans/labels.csv", true_number[:-1] + str((int(true_number[-1]) + 1) % 10)
    labels.write_text(labels.read_text().replace(true_number, mistyped))
    settings = {"model": "none.model", "job": None}

    with ConsoleLine(tmp_path / "line", cards, **settings) as line, touch_screen(browser, line.url) as page:
        state = page.locator("#state")
        expect(state).to_have_text("No model")
        page.get_by_role("link", name="Teach a model").tap()
        choose_files(page, "Upload", list((tmp_path / "scans").iterdir()))
        tap(page, "Train on 14 scans")
        confirm(page, "From 14 labels")
        expect(page.locator("#train progress")).to_be_visible()
        expect(page.locator("#train progress")).to_be_hidden(timeout=240_000)
        expect(page.locator("#candidate")).to_contain_text("1 scan left out")
        tap(page, "Read the report")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("card_0001.png")
        confirm(page, "Close")

        tap(page, "card_0001.png")
        key_in(page, true_number[-1])
        confirm(page, "Save")
        assert line.get("scans")["scans"][0]["number"] == true_number  # one key replaced the marked character
        expect(page.locator("#candidate")).not_to_contain_text("left out")
        expect(page.locator("#candidate")).to_contain_text("The scans have changed")
        tap(page, "Activate")
        confirm(page, "Activate")
        expect(state).to_have_text("No job")

        go(page, "Job")
        choose_files(page, "Check a job file", write_numbers(tmp_path / "excel.csv", ["8.98644E+31"]))
        expect(page.locator("#checked")).to_contain_text("excel.csv, row 2")
        choose_files(page, "Check a job file", job)
        expect(page.locator("#checked")).to_contain_text("12 numbers of 32 characters")
        assert line.status().job is None
        tap(page, "Start the job")
        expect(page.locator("#open-job h3")).to_have_text(job.name)

        go(page, "Line")
        assert [line.trigger().passed for _ in range(4)] == [True, True, False, True]
        expect(page.locator("#latest .verdict")).to_have_text("PASS")
        expect(page.locator("#latest .number")).to_have_text([order[3].expected] * 2)
        expect_picture(page.locator("#latest"))
        reject = page.locator("#last-reject")
        expect(reject.locator(".number")).to_have_text([wrong.expected, wrong.printed])
        characters = reject.locator(".number").last.locator("i, mark")
        tags = characters.evaluate_all("all => all.map(each => each.tagName)")
        assert [place for place, tag in enumerate(tags, 1) if tag == "MARK"] == list(wrong.positions)
        expect_picture(reject)
        expect(page.locator("#yield")).to_contain_text("75.0")

        go(page, "Rejects")
        expect(page.locator("#cards .tile")).to_have_count(1)
        assert not any(line.trigger().passed for _ in range(2))
        expect(state).to_have_text("Stopped")
        tap(page, "Clear the stop")
        confirm(page, "Move to record 8")
        assert line.trigger().passed
        assert line.trigger().passed
        expect(state).not_to_have_text("Stopped")

        tap(page, "Show 2 new rejects")
        expect(page.locator("#cards .tile")).to_have_count(3)
        tap(page, "Find a number")
        key_in(page, wrong.expected[-6:])
        confirm(page, "Find")
        expect(page.locator("#cards .tile")).to_have_count(1)
        tap(page, "Wrong number")
        expect_picture(page.locator("dialog"))
        confirm(page, "add it to the scans")
        assert line.get("scans")["scans"][0]["number"] == wrong.expected

        go(page, "Job")
        tap(page, "Void a card")
        page.get_by_role("textbox", name="Number").fill(wrong.expected)
        tap(page, "Void")
        expect(page.get_by_role("alert")).to_contain_text("pass")
        page.get_by_role("textbox", name="Number").fill(order[0].expected)
        confirm(page, "Void")
        tap(page, "Move the position")
        key_in(page, "12")
        confirm(page, "Move")
        expect(page.locator("#open-job .number")).to_have_text(order[11].expected)
        tap(page, "Close the job")
        confirm(page, "Close the job")
        expect(page.locator("dialog .counts b")).to_have_text(["12", "4", "4", "4"])
        reprints = download(page, "Reprint list as xlsx", tmp_path)
        assert read_list(reprints).numbers == [order[index].expected for index in (0, 2, 4, 5, 6, 9, 10, 11)]
        assert download(page, "Reconciliation as csv", tmp_path).read_text().endswith(",12,4,4,4,0\n")
        confirm(page, "Done")
        choose_files(page, "Check a job file", reprints)
        tap(page, "Run as a reprint list")
        confirm(page, "Run the reprint list")
        expect(page.locator("#open-job")).to_contain_text("of 8")

        go(page, "Log")
        expect(page.locator("#events")).to_contain_text(MARKUP)
        assert [event.kind for event in line.events() if event.by == "console at 127.0.0.1"] == [
            *["scans_added", "training_started", "scans_labelled", "model", "load_job"],
            *["move", "clear", "scans_added", "void", "move", "close_job", "load_job"],
        ]


def test_an_order_is_amended_reprinted_and_reused_and_a_lost_journal_is_accepted(browser, tmp_path):
    cards = good_cards(3)
    numbers = [each.expected for each in cards]
    with ConsoleLine(tmp_path, cards) as line, touch_screen(browser, line.url) as page:

        def check(name, chosen):
            choose_files(page, "Check a job file", write_numbers(tmp_path / name, chosen))
            expect(page.locator("#checked")).to_contain_text(f"{name}: {len(chosen)} number")

        assert line.trigger().passed
        go(page, "Job")
        check("amended.csv", numbers[:2])
        expect(page.locator("#checked")).to_contain_text("Already passed: 1 in job.csv")
        tap(page, "Continue a job")
        expect(page.get_by_role("combobox", name="Job")).to_have_value("1")
        confirm(page, "Amend the order")
        assert (line.ask("close_job")["reconciliation"]["ordered"], line.status().job) == (2, None)

        expect(page.locator("#open-job")).to_contain_text("No job is open")  # which is the next premise
        check("again.csv", numbers[:1])
        tap(page, "Reuse the numbers")
        confirm(page, "Reuse the numbers")
        expect(page.locator("#open-job h3")).to_have_text("again.csv")
        check("remake.csv", numbers[1:2])
        tap(page, "Continue a job")
        page.get_by_role("combobox", name="Job").select_option("1")
        confirm(page, "Reprint")
        assert (line.trigger().job_id, line.status().job.name) == (1, "again.csv")

        page.goto("about:blank")  # so that no request is under way
        (line.config.data / "journal.sqlite").unlink()
        line.wait(lambda status: status.stop)
        page.goto(line.url)
        tap(page, "Accept the journal")
        confirm(page, "Continue")
        assert line.status().ready


def test_an_old_pass_is_never_shown_as_current(browser, tmp_path):
    login = {"username": "ada", "password": "a password"}

    with (
        ConsoleLine(tmp_path, good_cards(3), console={"password": login["password"]}) as line,
        touch_screen(browser, line.url, http_credentials=login) as page,
    ):
        shown_pass = page.get_by_text("PASS", exact=True).locator("visible=true")
        for name in "station", "console":
            assert line.trigger().passed
            expect(shown_pass).to_have_count(1)
            frozen = line.processes()[name]
            frozen.send_signal(signal.SIGSTOP)
            try:
                expect(page.locator("#cause")).to_have_text(f"The {name} does not answer.")
                expect(page.locator("#state")).to_have_text("No connection")
                assert shown_pass.count() == 0
            finally:
                frozen.send_signal(signal.SIGCONT)
            expect(page.locator("#state")).to_have_text(re.compile("Ready|Running"))

        expect(page.locator("#latest h2")).to_have_text("Last card, not current")
        expect(page.locator("#state")).to_have_text("Ready")


def test_a_counter_a_capture_and_a_page_of_another_site(browser, tmp_path):
    [first] = cards = good_cards(1)
    with ConsoleLine(tmp_path, cards, job=None) as line, touch_screen(browser, line.url) as page:
        go(page, "Job")
        tap(page, "Use a counter")
        page.get_by_role("textbox", name="First number").fill(first.expected)
        page.get_by_role("textbox", name="Count").tap()
        key_in(page, "5")
        confirm(page, "Check")
        tap(page, "Start the job")
        expect(page.locator("#open-job")).to_contain_text("of 5")
        assert line.trigger().passed

        go(page, "Teach")
        tap(page, "Capture")
        tap(page, "cards from the line")
        expect(page.locator("#scans .number")).to_have_text(first.expected)
        confirm(page, "Cancel")

        (tmp_path / "index.html").write_text(
            f'<form method="post" action="{line.url}/api/training"><button>Send</button></form>'
        )
        files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
        with ThreadingHTTPServer(("127.0.0.1", 0), files) as site, browser.new_page() as other:
            Thread(target=site.serve_forever, daemon=True).start()
            other.goto(f"http://127.0.0.1:{site.server_port}")
            site.shutdown()
            other.get_by_role("button").click()
            expect(other.locator("body")).to_contain_text("refuses requests made by other sites")
        assert line.events()[-1].kind == "scans_added"
