"""Names, sealed files, and keys that are themselves secret."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.api import Inspector
from inspector.errors import InputError
from inspector.judging.judge import judge
from inspector.judging.pictures import cover_frame
from inspector.qa.replay import replay
from inspector.qa.sources import open_source
from inspector.records.model_file import read_model, write_model
from inspector.records.recorder import Recorder
from inspector.records.recording import Recording
from inspector.records.recording_settings import RecordingSettings
from inspector.secrecy.aliases import alias_of, are_payment_cards
from inspector.secrecy.sealing import MAGIC, OtherKey, sealed, unsealed
from inspector.secrecy.station_key import key_file
from inspector.vision.model import Model
from inspector.vision.secrecy import is_secret_name
from tests.line.rig import Line, good_cards
from tests.support import DEMO_MODEL


@pytest.mark.parametrize(
    ("names", "secret"),
    [
        ("PIN|pin2|PIN 1|puk_code|simpin|Ki|OPc|ADM1|CVV2|pan|Password|activation code|encryptionkey", True),
        (
            "Geheimzahl|Kennwort|Schlüssel|mot de passe|Clé|Contraseña|código de seguridad|密码|PIN码|卡密",
            True,
        ),
        ("number|ICCID|serial|expiry|IMSI|shipping|Spinner|company|Kartennummer|卡号|code|passport", False),
    ],
)
def test_a_name_says_whether_its_field_is_secret(names, secret):
    assert [name for name in names.split("|") if is_secret_name(name) != secret] == []


def test_payment_cards_are_known_by_their_numbers_too():
    cards = [
        "4111111111111111",
        "5555555555554444",
        "4012888888881881",
        "378282246310005",
        "6011111111111117",
    ]
    assert are_payment_cards("number", cards)
    assert not are_payment_cards("number", [*cards[1:], "4111111111111112"])


@given(st.binary(max_size=40), st.integers(len(MAGIC), 200), st.booleans())
def test_a_sealed_file_opens_whole_or_not_at_all(content, at, cut):
    data = bytearray(sealed(content))
    assert unsealed(bytes(data), "it") == content
    at = min(at, len(data) - 1)
    data[at:] = b"" if cut else bytes([data[at] ^ 1]) + data[at + 1 :]
    with pytest.raises(InputError):
        unsealed(bytes(data), "it")


def test_another_station_opens_nothing_and_has_other_aliases(tmp_path, monkeypatch):
    data, alias = sealed(b"0417"), alias_of("0417", payment=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with pytest.raises(OtherKey):
        unsealed(data, "it")
    assert "0417" not in alias != alias_of("0417", payment=False)
    assert key_file().stat().st_mode & 0o077 == 0


def test_a_frame_covered_as_a_precaution_replays_with_its_original_and_without(tmp_path):
    stray = np.array([[0, 0], [9, 0], [9, 9], [0, 9]], np.float32)
    model = write_model(replace(read_model(DEMO_MODEL), unclaimed=(stray,)), tmp_path / "wary.model")
    inspector, [card] = Inspector(model), good_cards(1)
    recorder = Recorder(tmp_path, RecordingSettings(frames="all", min_free_mb=0))
    verdict = judge(inspector, [card.frame], card.expected).verdict(seq=1, model=model.hash)
    content = (tmp_path / "wary.model").read_bytes()
    recorder.record(
        verdict, content, card.frame, cover=lambda image: cover_frame(image, inspector, card.expected)
    )
    recorder.close()

    [here] = replay(open_source(tmp_path))
    assert here.verdict.passed and np.array_equal(here.card.load().images[0], card.frame)
    Recording(tmp_path / "recording").destroy_originals(0)
    [elsewhere] = replay(open_source(tmp_path))
    assert elsewhere.verdict.passed and elsewhere.result.read == card.expected
    assert not np.array_equal(elsewhere.card.load().images[0], card.frame)


def test_a_payment_cards_alias_serves_wherever_its_number_would(tmp_path, monkeypatch):
    write_model(Model.of(read_model(DEMO_MODEL).prints[0].model, "pan"), tmp_path / "pan.model")
    cards = good_cards(5)
    numbers, shown = [card.expected for card in cards], [cards[i] for i in (0, 0, 2, 3, 0, 1, 1)]
    line = Line(tmp_path, shown, model="pan.model", camera={"trigger": "software"}, job=None)
    for name, listed in ("job.csv", numbers), ("other.csv", numbers[::-1]):
        (tmp_path / name).write_text("PAN\n" + "\n".join(listed))
    with line:
        line.ask("load_job", file="job.csv")
        first = line.trigger()
        assert first.passed and first.read.endswith(f"XXXX{numbers[0][-4:]}")
        assert line.trigger(expected=numbers[0]).reason == "duplicate"
        assert [line.trigger().reason for _ in range(2)] == ["mismatch"] * 2
        assert line.status().stop.resume_at == 5
        line.ask("clear")
        with line.journal() as journal:
            assert len(journal.search(numbers[0])) == len(journal.search(numbers[0][-4:])) == 2
        line.ask("close_job")
        with pytest.raises(InputError, match="have passed: 1 in job 1"):
            line.ask("load_job", file="other.csv")
        assert line.ask("void", number=numbers[0])["seq"] == 1
        reprints = tmp_path / "var/jobs/reprint-1.txt"
        assert reprints.read_text().split()[:2] == ["number,record", f"{first.read},1"]
        line.ask("load_job", file=str(reprints), reprint=True)
        assert line.trigger().passed

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "new state"))
    with line:
        assert "station key has changed" in line.status().stop.message  # so its passes could repeat
        line.ask("accept_journal")
        assert "another station key" in line.trigger().message
        assert line.verdicts()[0] == first
        line.ask("close_job", for_good=True)
        assert not list(tmp_path.glob("var/jobs/*.table"))
        with pytest.raises(InputError, match="closed for good"):
            line.ask("load_job", file=str(reprints), reprint=True)
    kept = b"".join(path.read_bytes() for path in tmp_path.glob("var/**/*") if path.is_file())
    assert not any(number.encode() in kept + line.log.encode() for number in numbers)
