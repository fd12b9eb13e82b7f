import pickle
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.design.assembly import DesignOptions, TaughtPrint, assemble
from calibration.design.placing import fit_place, usual_rows
from calibration.design.unclaimed import find_unclaimed
from calibration.scans import Scan
from calibration.trainer import train
from inspector.api import Inspector
from inspector.errors import InputError
from inspector.records.images import to_grey8
from inspector.records.model_arrays import flatten, unflatten
from inspector.records.model_file import model_hash, read_model, write_model
from inspector.simulator.cards import card, possible, scans
from inspector.simulator.showcase import WHOLE_CARD
from inspector.vision.card.places import transform
from inspector.vision.card.soundness import is_sound
from inspector.vision.model import Model

GOOD = card(WHOLE_CARD, 1)


@cache
def training():
    labelled = [
        Scan(f"{i}.png", "", partial(to_grey8, one.frame), colour=one.frame.copy).labelled(one.record)
        for i, one in enumerate(scans(WHOLE_CARD, 12))
    ]
    return train(labelled)


def assembled(count=2, lines=None, used=None, columns=None, **options):
    """The same prints, or the first of them, with other options or from the first few scans."""
    taught = training()
    prints = [
        TaughtPrint(one.field, one.using("pixels"), np.array([each.detection.poses for each in one.located]))
        for one in taught.lessons[:count]
    ]
    return assemble(
        used or taught.used,
        prints,
        columns or [one.field for one in prints],
        lines or {},
        DesignOptions(**options),
    )


def judged(model, defect, **where):
    made = card(WHOLE_CARD, 1, 7, defect, **where)
    return Inspector(model).inspect(made.frame, made.record)


def test_good_cards_pass_and_each_defect_gets_its_reason_and_field():
    inspector = Inspector(training().model)
    for index, defect in enumerate([""] * 10 + possible(WHOLE_CARD) * 2):
        made = card(WHOLE_CARD, 1, index, defect)
        result = inspector.inspect(made.frame, made.record)
        assert made.verdict == "either" or made.agrees(result.reason.value, result.field), (
            defect,
            result.message,
        )


@pytest.mark.parametrize("side", [0, 1])
def test_a_second_cards_number_beside_the_card_fails_it(side):
    inspector, frame = Inspector(training().model), np.pad(GOOD.frame, ((150, 150), (0, 0), (0, 0)), "edge")
    result = inspector.inspect(frame, GOOD.record)
    assert result.passed
    x, y, width, height = cv2.boundingRect(result.reading.prints[0].reading.poses[:, :2].copy())
    number = frame[y - 40 : y + height + 40, max(x - 60, 0) : x + width + 60].copy()
    (frame[-len(number) :] if side else frame)[: len(number), 200 : 200 + number.shape[1]] = number
    assert inspector.inspect(frame, GOOD.record).message == "Two numbers are in view."


def test_a_result_gives_each_print_its_kind_place_and_reason():
    result = judged(training().model, "misplaced", on=1)
    text, code = result.fields["eid"].prints
    assert (result.reason, result.field, result.fields["batch"].reason) == ("misplaced", "eid", "ok")
    assert (text.kind, text.reason, code.kind, code.reason) == ("text", "ok", "QR Code", "misplaced")
    assert np.hypot(*text.offset_mm) < 0.8 < 1.4 < np.hypot(*code.offset_mm)
    assert any(np.allclose(outline, code.outline) for outline in result.faults)


def test_a_field_with_no_value_or_a_grey_frame_does_not_pass():
    inspector = Inspector(training().model)
    result = inspector.inspect(GOOD.frame, GOOD.record["eid"])
    assert (result.reason, result.field) == ("no_expected", "batch")
    assert "grey" in inspector.inspect(to_grey8(GOOD.frame), GOOD.record).message


def test_without_the_design_only_prints_and_codes_are_checked():
    model = assembled(check=False).model
    assert model.tolerance is None
    assert judged(model, "stain").passed
    assert judged(model, "misplaced", on=1).passed
    assert judged(model, "next-record", on=1).reason == "mismatch"


@pytest.mark.parametrize(("pivot", "before", "after"), [(0, 0, 1), (5, 1, 0)])
def test_proportional_print_has_room_for_wider_characters_than_its_scans_had(pivot, before, after):
    one = training().model.prints[1]
    assert one.model.length == 6
    widths = np.float32([0.5, 0.5, 1, 1, 1, 1])
    narrow, proportional = (
        one._replace(
            model=replace(one.model, layout=one.model.layout._replace(widths=widths, advances=advances)),
            place=one.place._replace(pivot=pivot),
        ).outline[:, 0]
        for advances in (np.float32([]), np.ones(36, np.float32))
    )
    further = np.array([narrow.min() - proportional.min(), proportional.max() - narrow.max()])
    assert further / (8 * one.poses[0, 2]) == pytest.approx([before, after], abs=0.05)


def test_a_plant_gives_its_own_tolerance():
    model = assembled(tolerance_mm=3).model
    assert (model.tolerance[0], judged(model, "misplaced", on=1).reason) == (3, "ok")
    with pytest.raises(InputError, match="tolerance"):
        DesignOptions(tolerance_mm=9)


@pytest.mark.parametrize("scale", [1, 300])
def test_a_scale_that_cannot_be_true_is_refused_and_drops_no_check(scale):
    with pytest.raises(InputError, match="mm tall"):
        assembled(px_per_mm=scale)


def test_print_of_no_field_is_named_and_left_unchecked():
    batch = next(scans(WHOLE_CARD, 1)).prints[2]
    line = np.array([batch[0, 0], batch[-1, 1], batch[-1, 2], batch[0, 3]])
    model, notes, _ = assembled(count=1, lines={0: [line]})
    assert (len(model.unclaimed), "belongs to no field" in notes[-1]) == (1, True)
    assert judged(model, "wrong", on=2).passed


def test_a_column_that_is_found_nowhere_while_print_is_unclaimed_gives_no_model():
    with pytest.raises(InputError, match=r"matches batch, yet .* --fields eid$"):
        assembled(count=1, columns=["eid", "batch"])


def test_fixed_text_in_noisy_scans_is_not_taken_for_print_that_varies():
    rng = np.random.default_rng(0)
    frame = cv2.putText(np.full((300, 800), 70, np.uint8), "Lumen pay 50", (60, 160), 0, 2, 200, 4)
    frames = [(frame + rng.normal(0, 9, frame.shape)).clip(0, 255).astype(np.uint8) for _ in range(10)]
    line = np.array([[5, 9], [75, 9], [75, 19], [5, 19]])
    assert not any(find_unclaimed(frames, [np.diag([10, 10, 1.0])] * 10, (0, 0, 80, 30), [], [line]))


def repainted(scan, paint):
    return replace(
        scan, load=lambda: to_grey8(paint(scan.load_colour())), colour=lambda: paint(scan.load_colour())
    )


def test_a_code_of_a_field_that_few_scans_decode_gives_no_model():
    def blanked(scan):
        (outline,) = [
            one.outline
            for one in Inspector(training().model).inspect(scan.load_colour()).fields["eid"].prints[1:]
        ]
        return repainted(scan, lambda frame: cv2.fillConvexPoly(frame, outline.astype(np.int32), (200,) * 3))

    used = [*training().used[:2], *map(blanked, training().used[2:7])]
    with pytest.raises(InputError, match="holds eid but decodes in fewer than half"):
        assembled(used=used)
    model, notes, _ = assembled(used=used, skip_weak_codes=True)
    assert not model.codes and any("decodes in fewer than half" in note for note in notes)


def test_one_stained_scan_among_five_is_named_and_widens_nothing():
    def stain(frame):
        x, y = transform(np.array([[-32, 20]], np.float32), training().model.artwork.usual_pose)[0].astype(
            int
        )
        frame[y - 25 : y + 25, x - 25 : x + 25] //= 3
        return frame

    first, *others = training().used[:5]
    model, notes, _ = assembled(used=[repainted(first, stain), *others])
    assert any(f"no part of it: {first.name}" in note for note in notes)
    assert Inspector(model).inspect(stain(GOOD.frame.copy()), GOOD.record).reason == "wrong_design"
    assert judged(model, "").passed


def test_grey_scans_among_colour_ones_do_not_widen_the_colours():
    used = training().used[:7]
    model = assembled(used=[*(repainted(scan, to_grey8) for scan in used[:2]), *used[2:]]).model
    assert "grey" in Inspector(model).inspect(to_grey8(GOOD.frame), GOOD.record).message


def test_one_misplaced_scan_among_five_widens_nothing():
    row = np.array([[x, 0] for x in range(10)], np.float32)
    seen = np.array([row + np.float32([0, y]) for y in (-0.5, -0.2, 0.2, 0.5, 2)])
    assert fit_place(seen, usual_rows(seen), None, None).tolerance_mm == 1.2


def test_a_limit_that_is_no_number_is_unsound():
    arrays = dict(flatten(training().model, "m"))
    for name, array in arrays.items():
        if ".model." not in name and array.dtype.kind == "f" and not array.ndim:
            assert not is_sound(unflatten(arrays | {name: np.array(np.nan)}, "m", Model)), name


def test_a_whole_model_comes_back_from_its_file_and_from_a_pickle(tmp_path):
    stored = write_model(training().model, tmp_path / "model")
    assert model_hash(read_model(tmp_path / "model")) == stored.hash
    assert (
        pickle.loads(pickle.dumps(Inspector.load(tmp_path / "model"))).inspect(GOOD.frame, GOOD.record).passed
    )


@given(st.integers(0, 2**32))
def test_a_design_with_odd_values_is_refused_or_safe_to_run(seed):
    rng, arrays = np.random.default_rng(seed), dict(flatten(training().model, "m"))
    name = rng.choice(
        [
            name
            for name, one in arrays.items()
            if ".model." not in name and one.dtype.kind in "if" and one.size
        ]
    )
    array = arrays[name] = arrays[name].copy()
    if array.ndim and rng.random() < 0.4:
        arrays[name] = np.delete(array, -1, rng.integers(array.ndim))
    else:
        array.flat[rng.integers(array.size)] = rng.choice([0, -1, 3, 40, -4000, 1e9])
    model = None
    with suppress(LookupError, ValueError):
        model = unflatten(arrays, "m", Model)
    if model and is_sound(model):
        assert Inspector(model).inspect(GOOD.frame).reason != "ok"
