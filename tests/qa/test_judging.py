import json
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from calibration.scans import Scan
from calibration.trainer import train
from inspector.errors import InputError
from inspector.protocol.verdict import Verdict
from inspector.qa.comparison import explain
from inspector.qa.scoring import Limit, Rate
from inspector.qa.trends import Trends
from inspector.qa.truth import Fact, Truth
from inspector.records.images import load_image
from inspector.records.model_file import write_model
from inspector.records.scans import labelled_scans
from inspector.simulator.cards import scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.qa.commands import replay_folder, run


@pytest.fixture
def harsh_truth(frames):
    """By this truth, card 1 escapes and card 5 is a false reject."""
    text = (frames / "truth.csv").read_text()
    text = text.replace("0001.png,pass,", "0001.png,fail,scratch").replace(
        "0005.png,fail,blot", "0005.png,pass,"
    )
    (frames / "truth.csv").write_text(text)
    return frames / "truth.csv"


@given(st.integers(1, 100_000).flatmap(lambda cards: st.tuples(st.integers(0, cards), st.just(cards))))
def test_bounds_are_the_exact_binomial_ones(counts):
    assert Rate(*counts).bounds == pytest.approx(tuple(binomtest(*counts).proportion_ci()), abs=1e-9)


def test_errors_are_counted_by_defect(frames, harsh_truth):
    found = json.loads(replay_folder(frames, "--truth", harsh_truth, "--json").stdout)
    escapes = {row["defect"]: row["errors"] for row in found["by_defect"] if row["kind"] == "escape"}
    assert escapes == {"scratch": 1, "wrong": 0, "no-card": 0}
    assert (found["false_rejects"]["errors"], found["false_rejects"]["cards"]) == (1, 7)


@pytest.mark.parametrize(
    ("escapes", "false_rejects", "status"),
    [("1", "1", 0), ("0", "1", 1), ("34%", "14,3 %", 0), ("1", "14%", 1)],
)
def test_gates_set_the_exit_status(frames, harsh_truth, escapes, false_rejects, status):
    gates = "--max-escapes", escapes, "--max-false-rejects", false_rejects
    assert replay_folder(frames, "--truth", harsh_truth, *gates).exit_code == status


def test_a_gate_is_never_met_for_want_of_evidence(frames, demo_model):
    gate = "--truth", frames / "truth.csv", "--max-escapes", 0
    assert replay_folder(frames, *gate).exit_code == 0
    assert run("replay", frames, "--model", demo_model, *gate).exit_code == 1
    (frames / "card_0003.png").write_bytes(b"")
    assert replay_folder(frames, *gate).exit_code == 1
    (frames / "card_0003.png").unlink()
    assert replay_folder(frames, *gate).exit_code == 1
    (frames / "truth.csv").write_text("file,verdict\ncard_0001.png,pass\n")
    assert "no bad card was scored" in replay_folder(frames, *gate).stdout


@given(st.text("0123456789.,% -e", max_size=8))
def test_a_limit_is_a_count_or_a_share_or_refused(text):
    with suppress(InputError):
        assert Limit.parse(text).allows(Rate(0, 10))
        assert Limit.parse(text).percent == ("%" in text)


@pytest.mark.parametrize(
    "text",
    [
        "Checked in March\n\nDefect;File name;VERDICT\r\nblot;C:\\x\\B.PNG; Fail\r\n;a.png;PASS\r\n",
        "card,verdict,defect\n1,good,\n2,bad,blot\n",
        "seq\tverdict\tdefect\n2\tng\tblot\n",
    ],
)
def test_a_truth_as_people_save_it(tmp_path, text):
    (tmp_path / "truth").write_text(text)
    truth = Truth(tmp_path / "truth")
    assert truth.get(truth.key(2, "b.png")) == Fact(False, "blot")


@given(st.lists(st.sampled_from([*',;"\n', "verdict", "file", "seq", "pass", "fail", "a.png", "1"])))
def test_any_text_is_a_truth_or_a_message(tmp_path_factory, parts):
    (path := tmp_path_factory.getbasetemp() / "any-truth").write_text("".join(parts))
    with suppress(InputError):
        assert len(Truth(path)) > 0


def test_a_comparison_says_which_cards_change_and_why(frames, recording, demo_model, tmp_path):
    other = tmp_path / "other.model"
    negatives = [Scan(one.printed, one.printed, partial(np.invert, one.frame)) for one in scans(Setup(), 10)]
    write_model(train(negatives, method="pixels").model, other)
    found = json.loads(run("compare", recording, "--model", other, "--json").stdout)
    assert (found["now_fail"], found["now_pass"]) == (5, 0)
    assert [change["seq"] for change in found["changes"][:5]] == [1, 6, 7, 9, 10]
    assert not {2, 4} & {change["seq"] for change in found["changes"]}
    assert "5 now pass" in run("compare", recording, "--model", demo_model, "--against", other).stdout
    assert "No difference" in run("compare", frames, "--model", demo_model, "--against", demo_model).stdout
    with pytest.raises(InputError, match="--against"):
        run("compare", frames, "--model", demo_model)


def test_a_change_is_explained_by_character_and_measure():
    before = Verdict(seq=1, verdict="pass", reason="ok", read="1234", confidence=0.8)
    after = Verdict(seq=1, verdict="fail", reason="unreadable", read="12?4", positions=(3,), confidence=0.3)
    assert explain(before, after) == "character 3 read 3 → ?; at fault: none → 3; confidence 0.80 → 0.30"
    assert explain(before, before.model_copy(update={"confidence": 0.9})) == ""


def test_trends_keep_every_card_in_a_bounded_number_of_stretches():
    trends = Trends()
    for seq in range(1, 5002):
        reason = "mismatch" if seq > 4000 else "ok"
        trends.add(
            Verdict(seq=seq, verdict="fail" if seq > 4000 else "pass", reason=reason, quality=1, focus=seq)
        )
    assert trends.reasons == {"ok": 4000, "mismatch": 1001}
    assert 24 <= len(trends.stretches) <= 48
    assert trends.stretches[1].first_seq == trends.stretch_cards + 1
    assert trends.stretches[0].mean("focus") == (trends.stretch_cards + 1) / 2


def test_false_rejects_and_chosen_cards_join_the_scans(frames, harsh_truth, recording, cards, tmp_path):
    write_scans(folder := tmp_path / "scans", cards[:1])
    original = f"file;number;operator\ncard_0001.png;{cards[0].expected};Kim\n"
    (folder / "labels.csv").write_text(original)
    replay_folder(frames, "--truth", harsh_truth, "--false-rejects-to", folder)
    for _ in range(2):
        run("add-scans", recording, "6", "card_0007.png", "--to", folder)
    taught = {number: load_image(path).tobytes() for path, number in labelled_scans(folder)}
    assert taught == {cards[index].expected: cards[index].frame.tobytes() for index in (0, 4, 5, 6)}
    assert len(labelled_scans(folder)) == 4
    assert (folder / "labels.csv.previous").read_text() == original
    with pytest.raises(InputError, match="no card '99'"):
        run("add-scans", recording, "99", "--to", folder)
    with pytest.raises(InputError, match="no expected number"):
        run("add-scans", frames, "1", "--to", folder)


def test_a_gate_is_missed_when_a_list_in_order_is_out_of_step(frames, cards):
    (frames / "job.txt").write_text("\n".join(card.expected for card in [cards[-1], *cards]))
    done = replay_folder(frames, "--truth", frames / "truth.csv", "--max-escapes", 0, expected="job.txt")
    assert (done.exit_code, "one number for each card" in done.stdout) == (1, True)
    (frames / "truth.csv").write_text("verdict\npass\npass\nfail\n")
    done = replay_folder(frames, "--truth", frames / "truth.csv", "--max-escapes", 0)
    assert (done.exit_code, "too few rows" in done.stdout) == (1, True)


@pytest.mark.parametrize("last", [[], ["--last", 3]])
def test_no_false_reject_is_labelled_by_a_list_that_is_out_of_step(frames, cards, tmp_path, last):
    (frames / "job.txt").write_text("\n".join(card.expected for card in [cards[-1], *cards]))
    options = "--truth", frames / "truth.csv", "--false-rejects-to", tmp_path / "scans", *last
    with pytest.raises(InputError, match="11 numbers for 10 cards"):
        replay_folder(frames, *options, expected="job.txt")
    assert not (tmp_path / "scans").exists()


def test_a_list_in_order_labels_chosen_cards_only_with_one_number_for_each(frames, cards, tmp_path):
    (frames / "job.txt").write_text("\n".join(card.expected for card in cards))
    command = "add-scans", frames, "card_0004.png", "--expected", frames / "job.txt", "--to"
    run(*command, tmp_path / "scans")
    assert [number for _, number in labelled_scans(tmp_path / "scans")] == [cards[3].expected]
    (frames / "card_0002.png").unlink()
    with pytest.raises(InputError, match="10 numbers for 9 cards"):
        run(*command, tmp_path / "shifted")
    assert not (tmp_path / "shifted").exists()


def test_a_truth_of_some_cards_goes_by_their_counts(tmp_path):
    (tmp_path / "truth").write_text("card,verdict\n003,fail\n7,pass\n")
    assert Truth(tmp_path / "truth").keys() == {"3", "7"}


def test_models_are_not_found_alike_on_frames_that_neither_judged(frames, demo_model):
    for path in frames.glob("*.png"):
        path.write_bytes(b"")
    done = run("compare", frames, "--model", demo_model, "--against", demo_model, "--max-differences", 0)
    assert done.exit_code == 1


def test_adding_scans_keeps_the_labels_of_subfolders_and_their_comments(frames, cards, tmp_path):
    write_scans(tmp_path / "scans/march", cards[:1])
    original = f"file,number\nmarch/card_0001.png,{cards[0].expected}\n# checked twice\n"
    (tmp_path / "scans/labels.csv").write_text(original)
    for card in "2", "4":
        run("add-scans", frames, card, "--expected", frames / "expected.csv", "--to", tmp_path / "scans")
    assert len(labelled_scans(tmp_path / "scans")) == 3
    assert (tmp_path / "scans/labels.csv.previous").read_text() == original
