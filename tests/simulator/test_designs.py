from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import get_args

import cv2
import numpy as np
import pytest
import zxingcpp
from stdnum import ean, luhn

from inspector.errors import InputError
from inspector.simulator.belt import Belt
from inspector.simulator.cards import ALL_DEFECTS, PRINT_DEFECTS, WHOLE_DEFECTS, card, possible, print_card
from inspector.simulator.design import Code, Field, Finish, Spacing, Symbology, Text
from inspector.simulator.personalised import Personalised
from inspector.simulator.random_designs import random_design
from inspector.simulator.setup import Setup, random_setup
from inspector.simulator.showcase import WHOLE_CARD
from inspector.simulator.typefaces import TYPEFACES
from inspector.simulator.values import record
from inspector.vision.reason import Reason

LARGE = Setup(length=8, char_px=24)


@cache
def drawn(pool, whole):
    return [random_design(seed, pool, whole) for seed in range(100)]


def printed(design, defect="", **how):
    return print_card(design.design, 1, 0, defect, np.random.default_rng(1), **how)


def decoded(shown):
    return [code.text for code in zxingcpp.read_barcodes(shown.frame)]


@pytest.mark.parametrize(
    ("setup", "text", "corner", "spread"),
    [
        (Setup(), "89868950030422566833368032807544", [198.349, 278.805], 83.16),
        (
            random_setup(9001, "held-back", "hard"),
            "89868950030422566833368032807544",
            [673.73, 681.135],
            79.48,
        ),
    ],
)
def test_a_seed_gives_the_card_on_which_the_figures_rest(setup, text, corner, spread):
    shown = card(setup, 3, 7, "wrong")
    assert shown.printed == text
    assert shown.boxes[0, 0] == pytest.approx(corner, abs=0.001)
    assert shown.frame.std() == pytest.approx(spread, abs=0.05)


@pytest.mark.parametrize("finish", get_args(Finish))
def test_every_finish_marks_the_card_and_an_erased_character_leaves_no_mark(finish):
    design = replace(replace(LARGE, finish=finish).design, dust=0, grain=0)
    (good, _), (erased, _) = printed(design), printed(design, "missing", position=3)
    change = cv2.absdiff(*(made.picture(np.random.default_rng(0)) for made in (good, erased)))
    box = good.prints[0].boxes()[2]
    assert change.max() > 40
    assert (np.abs(np.argwhere(change > 10)[:, ::-1] - box.mean(axis=0)) < np.ptp(box, axis=0) / 2 + 3).all()


@pytest.mark.parametrize("spacing", get_args(Spacing))
@pytest.mark.parametrize("defect", ["missing", "wrong", "lookalike"])
def test_any_one_character_can_be_erased_or_replaced(spacing, defect):
    for position in range(1, 9):
        _, truth = printed(replace(LARGE, spacing=spacing, letters="AB"), defect, position=position)
        assert [a != b for a, b in zip(truth.expected, truth.printed, strict=True)].index(
            True
        ) == position - 1
        assert truth.positions == (position,)


@pytest.mark.parametrize("spacing", get_args(Spacing))
def test_every_defect_of_printing_spoils_print_of_any_spacing(spacing):
    for defect in (*PRINT_DEFECTS, "smeared"):
        _, truth = printed(replace(LARGE, spacing=spacing), defect, expected={"number": "81714110"})
        assert truth.verdict == "fail", defect


def test_a_proportional_1_is_narrow_and_uneven_gaps_differ():
    def steps(spacing):
        boxes = card(replace(LARGE, spacing=spacing, group=0), expected="81888888").boxes
        return np.linalg.norm(np.diff(boxes[:, 0], axis=0), axis=1)

    assert np.ptp(steps("fixed")) < 1 < 2 < np.ptp(steps("uneven"))
    assert steps("proportional")[1] < 0.85 * steps("proportional")[0]


@pytest.mark.parametrize("bolder_mm", [-0.05, 0.05, 0.1])
def test_strokes_widen_by_the_millimetres_asked_for(bolder_mm):
    def width_mm(setup):
        one = printed(setup, expected={"number": "00000000"})[0].prints[0]
        ink = one.ink[one.cells[0]]
        return ink[len(ink) // 2].sum() / 255 / 2 / one.fineness / setup.design.px_per_mm

    assert width_mm(replace(LARGE, bolder_mm=bolder_mm)) - width_mm(LARGE) == pytest.approx(
        bolder_mm, abs=0.012
    )


def test_sharpening_steepens_edges():
    soft, sharp = (card(replace(LARGE, sharpening=amount)).frame for amount in (0, 1))
    assert cv2.Laplacian(sharp, cv2.CV_32F).std() > 1.5 * cv2.Laplacian(soft, cv2.CV_32F).std()


def test_a_dead_nozzle_clears_a_seventh_of_the_whole_row():
    (good, _), (bad, _) = printed(LARGE), printed(LARGE, "dead-nozzle")
    lost = good.prints[0].ink.any(axis=1) & ~bad.prints[0].ink.any(axis=1)
    assert lost.sum() == pytest.approx(good.prints[0].char_px / 7, abs=1)


@pytest.mark.parametrize("symbology", get_args(Symbology))
def test_a_code_decodes_as_the_truth_says(symbology):
    field = Field("article", 13, 3, "20", check="ean") if symbology == "EAN13" else Field("article", 6, 3)
    template = "{}" if symbology in ("EAN13", "ITF") else "A{}Z"
    code = Code(
        field=field,
        centre=(0.5, 0.75),
        ink=12,
        stray_px=2,
        symbology=symbology,
        module_px=3,
        template=template,
    )
    base = Setup(frame_size=(1024, 768), char_px=16, artwork="plain").design
    design = replace(base, prints=(replace(base.prints[0], centre=(0.5, 0.55)), code))
    good, wrong, later = (card(design, 0, 0, defect, on=1) for defect in ("", "wrong", "next-record"))
    assert decoded(good) == [template.format(good.record["article"])]
    assert decoded(wrong) == [template.format(wrong.printed)] != decoded(good)
    assert decoded(later) == [template.format(record(design, 0, 1)["article"])]
    assert not any(decoded(card(design, 0, 0, defect, on=1)) for defect in ("damaged", "smeared", "absent"))


@pytest.mark.parametrize("defect", WHOLE_DEFECTS)
def test_every_defect_of_a_whole_card_shows_and_has_its_reasons(defect):
    (good, _), (bad, truth) = printed(WHOLE_CARD), printed(WHOLE_CARD, defect)
    change = cv2.absdiff(*(made.picture(np.random.default_rng(0)) for made in (good, bad)))
    assert change.max() > 40 or defect in ("card-under", "upside-down")
    assert truth.verdict == "fail"
    assert set() < truth.reasons <= set(Reason) - {Reason.OK}
    assert truth.agrees(min(truth.reasons), truth.field or None)
    assert truth.agrees(min(truth.reasons), "another") == (not truth.field)


def test_a_card_under_another_widens_the_outline_and_leaves_the_prints_in_place():
    one, two = card(WHOLE_CARD), card(WHOLE_CARD, defect="card-under")
    assert two.boxes == pytest.approx(one.boxes, abs=0.01)
    assert (two.frame[..., 0] > 60).sum() > 1.02 * (one.frame[..., 0] > 60).sum()


def test_stock_of_another_colour_looks_the_same_in_grey():
    made = [
        printed(WHOLE_CARD, defect)[0].picture(np.random.default_rng(0)) for defect in ("", "other-colour")
    ]
    assert cv2.absdiff(*made).mean() > 15
    assert cv2.absdiff(*(cv2.cvtColor(one, cv2.COLOR_BGR2GRAY) for one in made)).mean() < 1.5


@pytest.mark.parametrize("on", range(3))
def test_good_prints_stay_within_the_tolerance_and_misplaced_ones_leave_it(on):
    def offsets_mm(defect):
        made = (print_card(WHOLE_CARD, 0, 0, defect, np.random.default_rng(i), on=on)[0] for i in range(15))
        centres = np.array([one.prints[on].boxes().mean(axis=(0, 1)) for one in made])
        place = (
            np.multiply(WHOLE_CARD.prints[on].centre, WHOLE_CARD.stock.size_px) + WHOLE_CARD.stock.margin_px
        )
        return np.linalg.norm(centres - place, axis=1) / WHOLE_CARD.px_per_mm

    assert offsets_mm("").max() < 0.6 < 1.4 < offsets_mm("misplaced").min()


def test_random_designs_cover_every_kind_and_keep_typefaces_back():
    tuning, held_back = ([p for d in drawn(pool, True) for p in d.prints] for pool in ("tuning", "held-back"))
    texts = [one for one in tuning if isinstance(one, Text)]
    assert {one.finish for one in texts} == set(get_args(Finish))
    assert {one.spacing for one in texts} == set(get_args(Spacing))
    assert {one.symbology for one in tuning if isinstance(one, Code)} == set(get_args(Symbology))
    assert not any(TYPEFACES[one.typeface].held_back for one in texts)
    assert any(TYPEFACES[one.typeface].held_back for one in held_back if isinstance(one, Text))
    assert not set(tuning) & set(held_back)
    assert random_design(5, whole=True) == drawn("tuning", True)[5]


@pytest.mark.parametrize("whole", [False, True])
def test_random_records_are_valid_with_unique_keys(whole):
    for seed, design in enumerate(drawn("tuning", whole)):
        records = [record(design, seed, index) for index in range(20)]
        assert len({one[design.fields[0].name] for one in records}) == 20
        for field in design.fields:
            text = records[0][field.name]
            assert len(text) == field.length
            assert not field.check or {"ean": ean, "luhn": luhn}[field.check].is_valid(text)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_card_has_its_prints_apart_and_takes_every_defect(seed):
    design = random_design(seed, whole=seed > 0)
    made = Personalised(design, seed, 0, {}, np.random.default_rng(seed))
    extents = [(one.boxes().min(axis=(0, 1)), one.boxes().max(axis=(0, 1))) for one in made.prints]
    assert all((a[0] > b[1]).any() or (b[0] > a[1]).any() for a, b in combinations(extents, 2))
    for defect in possible(design, ALL_DEFECTS):
        assert card(design, seed, 0, defect).frame.shape[1::-1] == design.frame_size


def test_a_repeat_on_a_belt_is_expected_to_bear_its_own_record():
    (truth,) = Belt(WHOLE_CARD, 1, bad=1, defects=["repeat"]).truth
    assert (truth.record, truth.printed) == (record(WHOLE_CARD, 0, 0), record(WHOLE_CARD, 0, -1)["eid"])


@pytest.mark.parametrize(
    ("how", "message"),
    [({"defect": "damaged", "on": 0}, "only"), ({"defect": "blot", "position": 33}, "from 1 to")],
)
def test_a_defect_in_an_impossible_place_is_refused(how, message):
    with pytest.raises(InputError, match=message):
        card(WHOLE_CARD, **how)
