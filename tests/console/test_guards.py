from base64 import b64encode
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.console.guards import MOST_GUESSES, credentials, is_own_host
from inspector.console.server import MAX_REQUEST_BYTES, serve
from inspector.console.uploads import MAX_FILE_BYTES
from inspector.errors import InputError
from inspector.line.config import parse_config
from inspector.line.process import Child
from tests.console.rig import health
from tests.support import free_port, wait_for

PASSWORD = "pässword 1"


def configured(folder, settings=""):
    text = f'model = "m"\ncamera = {{kind = "folder", path = "."}}\n[console]\n{settings}'
    return parse_config(text, folder / "line.toml")


@contextmanager
def served(folder, settings=""):
    """The console's process, with no station behind it."""
    config = configured(folder, f"port = {free_port()}\n{settings}")
    child = Child("console", partial(serve, config))
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{config.console.port}", trust_env=False, timeout=60
        ) as client:
            wait_for(lambda: health(client))
            client.data = config.data
            yield client
    finally:
        child.stop()
        child.result()


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    with served(tmp_path_factory.mktemp("open")) as client:
        yield client


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with served(
        tmp_path_factory.mktemp("locked"), f'password = "{PASSWORD}"\nnames = ["Line1.example"]'
    ) as client:
        yield client


def test_it_listens_on_loopback_and_needs_a_password_beyond(tmp_path):
    assert configured(tmp_path).console.host == "127.0.0.1"
    with pytest.raises(InputError, match="needs a password"):
        configured(tmp_path, 'host = "0.0.0.0"')


@pytest.mark.parametrize("host", ["localhost:8080", "LOCALHOST", "127.0.0.1:9000", "[::1]:8080"])
def test_its_own_names_and_addresses_are_served(console, host):
    assert console.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "127.0.0.1.other.example", "localhost.example:8080", "[", ""]
)
@pytest.mark.parametrize("path", ["/", "/api/line", "/metrics", "/health"])
def test_another_host_name_is_refused(console, host, path):
    assert console.get(path, headers={"host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:8081"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(console, headers):
    assert console.get("/api/line", headers=headers).status_code == 403
    assert console.post("/api/uploads", headers=headers).status_code == 403


def test_a_link_from_elsewhere_opens_the_page_but_cannot_frame_it(console):
    page = console.get("/", headers={"sec-fetch-site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/line", "/api/scans", "/metrics"])
def test_everything_but_health_needs_the_password(locked, path):
    assert locked.get(path).status_code == 401
    assert locked.get(path, auth=("ada", "wrong")).status_code == 401
    assert locked.get(path, auth=("ada", PASSWORD), headers={"host": "line1.example"}).status_code == 200
    assert locked.get("/health").json() == {"ready": False, "state": "silent"}


def test_mistyping_too_often_locks_that_address_out_and_no_other(locked):
    with httpx.Client(
        base_url=locked.base_url, transport=httpx.HTTPTransport(local_address="127.0.0.2")
    ) as other:
        for _ in range(MOST_GUESSES):
            assert other.get("/").status_code == 401  # a browser's first try, with no password, is no guess
            assert other.get("/", auth=("ada", "wrong")).status_code == 401
        assert other.get("/", auth=("ada", PASSWORD)).status_code == 429
    assert locked.get("/", auth=("ada", PASSWORD)).status_code == 200


def announcing(console, method, path, size):
    """The status of the answer, which must come before any of the body is sent."""
    with closing(HTTPConnection("127.0.0.1", console.base_url.port, timeout=60)) as connection:
        connection.request(method, path, headers={"Content-Length": size, "Content-Type": "application/json"})
        return connection.getresponse().status


def test_requests_and_uploads_have_size_limits(console):
    assert announcing(console, "POST", "/api/changes", MAX_REQUEST_BYTES + 1) == 413
    place = f"/api/uploads/{console.post('/api/uploads').json()}?name=a.png"
    assert announcing(console, "PUT", place, MAX_FILE_BYTES + 1) == 413
    wait_for(lambda: not list(console.data.rglob("a.png")))
    assert console.put(place, content=bytes(2 * MAX_REQUEST_BYTES)).status_code == 200


@pytest.mark.parametrize("name", ["../b.png", "..\\b.png", "..", "sub/b.png"])
def test_an_upload_cannot_leave_its_folder(console, name):
    batch = console.post("/api/uploads").json()
    assert console.put(f"/api/uploads/{batch}", params={"name": name}, content=b"x").status_code == 400
    assert not list(console.data.rglob("*b.png"))
    assert (
        "plain file name" in console.post("/api/jobs", json={"batch": batch, "file": name}).json()["detail"]
    )


def test_a_certificate_that_cannot_be_used_gets_a_message(tmp_path):
    config = configured(tmp_path, 'certificate = "absent.pem"\nprivate_key = "absent.key"')
    with pytest.raises(InputError, match="certificate and private_key cannot be used"):
        Child("console", partial(serve, config)).result()


@pytest.mark.parametrize(
    "body",
    [{"op": "model", "file": "m"}, {"op": "load_job", "file": "j"}, {"op": "trigger"}, {"op": "move"}, []],
)
def test_only_an_operators_changes_reach_the_station(console, body):
    refusal = console.post("/api/changes", json=body)
    assert refusal.status_code == 400
    assert "station" not in refusal.json()["detail"]


def test_with_no_station_it_says_so_and_changes_nothing(console):
    assert console.get("/health").status_code == 503
    assert console.get("/api/line").json() == {"status": None}
    assert "inspector_up 0.0" in console.get("/metrics").text
    assert "nothing was changed" in console.post("/api/changes", json={"op": "clear"}).json()["detail"]


@given(st.text(st.characters(exclude_characters=":", codec="utf-8")), st.text())
def test_credentials_come_back_as_typed(user, password):
    assert credentials("Basic " + b64encode(f"{user}:{password}".encode()).decode()) == (user, password)


@given(st.text())
def test_no_header_breaks_its_parser(text):
    assert len(credentials(text)) == len(credentials(f"Basic {text}")) == 2
    assert is_own_host(text, set()) in (True, False)
