"""A day with three products and back to the first, in which nothing is taught twice and no number typed."""

from playwright.sync_api import expect

from inspector.simulator.cards import line_cards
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
from tests.line.rig import good_cards, other_model, write_numbers

CAPTURED = 15


def test_a_day_with_three_products(tmp_path):
    morning, afternoon, evening = good_cards(3)
    gifts = list(line_cards(Setup(length=12, light_on_dark=True, char_px=14), CAPTURED, bad=0))
    gift_job = write_numbers(tmp_path / "gifts.csv", [card.expected for card in gifts])
    cards = [morning, *gifts, gifts[0], afternoon, evening]

    with (
        chromium() as browser,
        ConsoleLine(tmp_path / "line", cards, job=None) as line,
        touch_screen(browser, line.url) as page,
    ):
        state, first_model = page.locator("#state"), line.status().model

        def run_job(product):
            tap(page, "Start the job")
            expect(page.locator("#open-job h2")).to_have_text(f"Open job of {product}")
            verdict = line.trigger()
            assert (verdict.passed, verdict.record) == (True, 1)
            line.ask("close_job")
            return verdict.model

        def change_over(product, card):
            go(page, "Products")
            tap(page, product)
            confirm(page, "Start a job")
            expect(page.locator("#job-product option:checked")).to_have_text(product)
            choose_files(page, "Check a job file", write_numbers(tmp_path / "next.csv", [card.expected]))
            return run_job(product)

        assert change_over("Product 1", morning) == first_model

        go(page, "Products")
        tap(page, "New product")
        key_in(page, "GIFT")
        confirm(page, "Next")
        choose_files(page, "Choose the job file", gift_job)
        confirm(page, f"Run {CAPTURED} cards")
        expect(state).to_have_text("Capturing")
        assert not any(line.trigger().passed for _ in range(CAPTURED))
        tap(page, f"Train on {CAPTURED} scans")
        confirm(page, "From gifts.csv")
        expect(page.locator("#train progress")).to_be_visible()
        expect(page.locator("#train progress")).to_be_hidden(timeout=240_000)
        tap(page, "Activate")
        confirm(page, "Activate")
        tap(page, "Start a job")
        assert run_job("GIFT") != first_model

        go(page, "Products")
        tap(page, "Product 1")
        exported = download(page, "Export", tmp_path)
        confirm(page, "Close")
        choose_files(page, "Import", exported)
        key_in(page, "SIM")
        confirm(page, "Import")
        newer = line.ask("model", file=str(other_model(tmp_path)), product="SIM")["model"]
        assert change_over("SIM", afternoon) == newer
        go(page, "Teach")
        tap(page, "Models")
        confirm(page, "Activate")  # of the only other one
        confirm(page, "Activate")
        assert line.status().model == first_model

        assert change_over("Product 1", evening) == first_model
        assert [each["scans"] for each in line.get("products")["products"]] == [0, CAPTURED, 0]
        assert [event.kind for event in line.events()].count("training_started") == 1
