"""A real line with its console, and Chromium to work it."""

import shutil
from contextlib import contextmanager, suppress

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import calibration.trainer  # noqa: F401  compiles now: the console trains at a priority that load starves
from tests.line.rig import Line
from tests.support import free_port, wait_for

PATIENCE_MS = 60_000  # on a loaded machine


def health(http):
    """The status code, or None if nothing listens."""
    with suppress(httpx.TransportError):
        return http.get("/health").status_code


class ConsoleLine(Line):
    """Its camera is a folder that shows its next image to each trigger, unless `camera` says otherwise."""

    def __init__(self, folder, cards, console=None, camera=None, **tables):
        console = {"port": free_port()} | (console or {})
        super().__init__(folder, cards, console=console, camera=camera or {"trigger": "software"}, **tables)
        self.url = f"http://127.0.0.1:{console['port']}"
        self._auth = ("ada", console["password"]) if "password" in console else None

    def __enter__(self):
        self.start()
        self.http = httpx.Client(base_url=self.url, auth=self._auth, timeout=120, trust_env=False)
        try:
            wait_for(self.is_healthy)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def is_healthy(self):
        return health(self.http) == 200

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(f"/api/{path}", json=body)

    def upload(self, files):
        """Send `{name: content}`, and return the batch."""
        batch = self.post("uploads").json()
        for name, content in files.items():
            self.http.put(f"/api/uploads/{batch}", params={"name": name}, content=content).raise_for_status()
        return batch

    def events(self):
        """Oldest first."""
        with self.journal() as journal:
            return journal.events()[::-1]


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=quiet) as browser,
    ):
        yield browser


@contextmanager
def touch_screen(browser, url, size=(1024, 600), **options):
    """A page that must raise no error and load nothing from elsewhere."""
    faults = []
    with browser.new_context(
        viewport={"width": size[0], "height": size[1]}, has_touch=True, **options
    ) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
        page.on(
            "console",
            lambda said: said.type == "error" and "Failed to load" not in said.text and faults.append(said),
        )
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:", "about:")) or faults.append(sent.url)
        )
        page.goto(url)
        yield page
    assert not faults


def tap(page, label):
    """A button, in the uppermost dialog if one is open by the time that the button is there."""
    page.locator("body, dialog[open]").last.get_by_role("button", name=label).first.tap()


def confirm(page, label):
    """The button that ends a dialog."""
    dialog = page.locator("dialog[open]").last.element_handle()
    tap(page, label)
    dialog.wait_for_element_state("hidden")


def key_in(page, digits):
    for digit in digits:
        page.locator("dialog[open] .keypad").get_by_role("button", name=digit, exact=True).tap()


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).tap()


def choose_files(page, label, files):
    with page.expect_file_chooser() as chooser:
        tap(page, label)
    chooser.value.set_files(files)


def download(page, label, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).tap()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename
