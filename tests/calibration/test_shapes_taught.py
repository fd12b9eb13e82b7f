"""What teaching makes of drawn strips: untaught characters, borrowed ones, and artwork that shifts."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from calibration import proving
from calibration.borrowing import borrow
from calibration.fitting import Design
from calibration.glyphs import OWN, fit_glyphs, mean_shapes, reshaped
from calibration.held_out import METHODS, Located, hold_out, teach
from calibration.limits import fit_limits
from calibration.noise import fit_noise
from calibration.rivals import least_apart
from calibration.scans import Scan, alphabet_of, classes_of
from calibration.surface import Seater
from calibration.typefaces import common_typefaces, fit_typeface, towards_typeface
from inspector.vision.finding.detection import Detection
from inspector.vision.grading.grade import examine
from inspector.vision.print_model import PATCH
from inspector.vision.reading.surface import without_backdrop
from tests.vision.drawn_strips import GLYPHS, LAYOUT, PRINT, columns_of, drawing, strip_of

pytestmark = pytest.mark.usefixtures("quickly")

LENGTH = PRINT.length
DEMO_SHAPES = mean_shapes(GLYPHS)
SOFTER_SHAPES = ndimage.gaussian_filter(DEMO_SHAPES, (0, 0.5, 0.5))
ARTWORK = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1.5, (600, 32)), 1.5)


@pytest.fixture(autouse=True)
def no_frames(monkeypatch):
    """Drawn strips stand just where they belong."""
    monkeypatch.setattr(Seater, "seat", lambda self, frame, found, labels: found)


def strip(number, rng, shapes=DEMO_SHAPES, artwork=0, noise=0.02):
    ink, (x, y) = drawing([int(digit) for digit in number], shapes), rng.uniform(-2.5, 2.5, 2)
    along = LAYOUT.centres[LAYOUT.owners, 0] + LAYOUT.offsets
    behind = ndimage.map_coordinates(
        ARTWORK, np.broadcast_arrays(300 + x + along[:, None], 8 + y + np.arange(16))
    )
    return strip_of(ink + artwork * behind * (1 - 0.8 * ink) + rng.normal(0, noise, ink.shape), -180, 100)


def detection(pixels, glyphs):
    patches = np.array([pixels[columns_of(i)] for i in range(LENGTH)]).reshape(-1, PATCH)
    shapes, own = (patches @ glyphs.matchers.T).argmax(axis=1), np.zeros((LENGTH, 2), np.float32)
    poses = np.float32([[300 + x, 200, 1, 0, 0, 1] for x in LAYOUT.centres[:, 0]])
    return Detection(poses, own, pixels, shapes, np.ones(LENGTH, np.float32), 1.0)


def held_out(numbers, lenders=(), **look):
    rng, scans = (
        np.random.default_rng(1),
        [Scan(str(i), number, lambda: None) for i, number in enumerate(numbers)],
    )
    strips, alphabet = np.array([strip(number, rng, **look) for number in numbers]), alphabet_of(scans)
    design = Design(
        alphabet, PRINT.search, LAYOUT, fit_glyphs(strips, classes_of(scans, alphabet), LAYOUT, alphabet)
    )
    located = [
        Located(*one, (480, 640))
        for one in zip(scans, (detection(s, design.glyphs) for s in strips), strict=True)
    ]
    design = borrow(design, hold_out(located, design), lenders) if lenders else design
    return hold_out(located, design)


def taught(numbers, lenders=(), **look):
    """A model for each method."""
    trials = held_out(numbers, lenders, **look)
    lesson = teach(trials, 0.95)
    return [lesson.using(method, fit_limits(trials)) for method in METHODS]


def read(model, pixels):
    """The text, with ? for each character that fails."""
    found = detection(pixels, model.glyphs)
    if len(model.backdrop.picture):
        found = found._replace(strip=without_backdrop(found, model.layout, model.glyphs, model.backdrop))
    grades = examine(found, model.layout, model.glyphs, model.classifiers, model.limits)
    return "".join(
        np.where(grades.scores.min(axis=0) < 0.5, "?", np.array([*model.alphabet])[grades.classes])
    )


def numbers_of(digits, count=8):
    return ["".join(row) for row in np.random.default_rng(2).choice([*digits], (count, LENGTH))]


def with_character(number, character, at=9):
    return number[:at] + character + number[at + 1 :]


@pytest.mark.parametrize("digits", ["012345679", "012346789", "0139", "68", "8"])
def test_a_digit_that_was_never_taught_fails_where_it_stands(digits):
    rng, number = np.random.default_rng(3), numbers_of(digits, 9)[-1]
    for model in taught(numbers_of(digits)):
        assert read(model, strip(number, rng)) == number
        for other in sorted(set("0123456789") - set(digits)):
            assert read(model, strip(with_character(number, other), rng)) == with_character(number, "?")


def test_a_rival_fails_even_where_any_blot_and_void_would_pass():
    model, rng = taught(numbers_of("012345679"))[0], np.random.default_rng(3)
    others = "added", "lost", "blot", "void", "doubt", "darker", "paler", "misshapen"
    lax = model.limits._replace(**dict.fromkeys(others, 9.0))
    number = numbers_of("012345679")[0]
    assert read(replace(model, limits=lax), strip(with_character(number, "8"), rng)) == with_character(
        number, "?"
    )


def test_an_untaught_digit_is_a_rival_of_every_character_however_many_letters_are_nearer():
    every, lacking = (taught(numbers_of(digits))[0].glyphs.rivals for digits in ("0123456789", "012345678"))
    assert lacking.shape[1] == every.shape[1] + 3  # as each of three typefaces draws it
    assert abs(lacking).max(axis=2).all()


def test_a_constant_field_borrows_the_other_digits_from_a_sharper_print_of_its_typeface():
    rng, number = np.random.default_rng(3), "0931" * (LENGTH // 4)
    for model in taught([number] * 8, [PRINT], shapes=SOFTER_SHAPES):
        for wrong in (with_character(number, digit) for digit in "245678"):
            assert read(model, strip(wrong, rng, SOFTER_SHAPES)) == wrong


def test_nothing_is_borrowed_from_another_typeface():
    dots = fit_typeface(common_typefaces()[-1], "0123456789", DEMO_SHAPES).shapes()[2, :10]
    assert taught(["0931" * (LENGTH // 4)] * 8, [PRINT], shapes=dots)[0].alphabet == "0139"


def test_final_shapes_leave_out_the_artwork_at_the_only_place_that_shows_them():
    classes = np.array([[1] * (LENGTH - 1) + [digit] for digit in range(10)])
    slope = np.zeros((len(LAYOUT.owners), 1))
    slope[columns_of(LENGTH - 1), 0] = np.linspace(-0.12, 0.12, 8)

    def taken_in(final):
        plain, behind = (
            fit_glyphs(
                np.array([strip_of(drawing(row, DEMO_SHAPES) + artwork, -180, 100) for row in classes]),
                *(classes, LAYOUT, "0123456789"),
                final=final,
            )
            for artwork in (0, slope)
        )
        return (mean_shapes(behind) - mean_shapes(plain))[2:, OWN].std()

    assert taken_in(final=True) < 0.75 * taken_in(final=False)


def test_only_a_print_on_shifting_artwork_pays_for_taking_it_out():
    assert not len(taught(numbers_of("0123456789"))[0].backdrop.picture)


def test_shifting_artwork_is_taken_out_and_a_constant_number_does_not_sink_into_it():
    rng, number = np.random.default_rng(3), numbers_of("0123456789")[0]
    model = taught([number] * 15, artwork=1)[0]
    assert model.backdrop.opacity == pytest.approx(0.8, abs=0.15)
    assert model.limits.added < 0.16
    erased = np.concatenate([DEMO_SHAPES, 0 * DEMO_SHAPES[:1]])
    for at in range(LENGTH):
        assert read(model, strip(number, rng, artwork=1)) == number
        assert read(model, strip([*number[:at], 10, *number[at + 1 :]], rng, erased, artwork=1))[at] == "?"
    assert np.allclose(mean_shapes(model.glyphs)[:, OWN], DEMO_SHAPES[:, OWN], atol=0.25)


def test_a_shape_that_one_blurred_scan_shows_takes_on_little_of_its_blur():
    numbers = numbers_of("012345678", 10)
    numbers[0] = numbers[0][:-1] + "9"
    classes = np.array([[*map(int, number)] for number in numbers])

    def nine(first_shapes, final):
        rng = np.random.default_rng(3)
        strips = [strip(one, rng, DEMO_SHAPES if i else first_shapes) for i, one in enumerate(numbers)]
        return mean_shapes(fit_glyphs(np.array(strips), classes, LAYOUT, "0123456789", final=final))[9, OWN]

    errors = [nine(SOFTER_SHAPES, final) - nine(DEMO_SHAPES, final) for final in (False, True)]
    plain, final = (
        np.linalg.norm(ndimage.gaussian_filter(one, 0.7)) for one in errors
    )  # as spots are judged
    assert final < 0.6 * plain


@pytest.mark.parametrize(("noise", "refused"), [(0.03, False), (0.3, True)])
def test_characters_that_noise_could_mix_up_give_no_model(noise, refused):
    differences = np.random.default_rng(0).normal(0, noise, (20, 10, PATCH))
    classes = np.tile(np.arange(10), (20, 1))
    apart, likest = least_apart("0123456789", GLYPHS, fit_noise(differences, classes, GLYPHS))
    assert len(set(likest)) == 2
    assert (apart < proving._LEAST_APART) == refused


def test_whitened_noise_is_about_as_strong_as_before_and_less_shared_by_neighbours():
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1, (20, 30, 8, 16)), 1, axes=(2, 3))
    noise = fit_noise(smooth.reshape(20, 30, PATCH), np.zeros((20, 30), int), GLYPHS)
    white, given = noise.differences.reshape(smooth.shape)[..., 2:-2], smooth[..., 2:-2]
    shared = [np.mean(one[..., 1:] * one[..., :-1]) / one.var() for one in (given, white)]
    assert white.std() == pytest.approx(given.std(), rel=0.25)
    assert shared[1] < 0.6 * shared[0]


@pytest.mark.parametrize("ink", [0, 1])
def test_in_noisy_print_the_probes_alone_catch_a_quarter_of_a_character_gained_or_lost(ink):
    rng, number = np.random.default_rng(3), numbers_of("0123456789")[0]
    model = taught(numbers_of("0123456789", 15), noise=0.1)[0]
    others = "added", "lost", "untaught", "doubt", "darker", "paler", "misshapen", "dragged", "smudge"
    model = replace(model, limits=model.limits._replace(**dict.fromkeys(others, 9.0)))
    assert read(model, strip(number, rng, noise=0.1)) == number
    for at in range(LENGTH):
        spoilt = DEMO_SHAPES[int(number[at])].copy()
        order = np.argsort(np.hypot(*(np.indices((12, 16)).reshape(2, -1).T - rng.uniform(5, (7, 10))).T))
        spoilt.flat[order[abs(ink - spoilt.flat[order]).cumsum() < 0.27 * spoilt.sum()]] = ink
        pixels = strip(
            [*number[:at], 10, *number[at + 1 :]], rng, np.array([*DEMO_SHAPES, spoilt]), noise=0.1
        )
        assert read(model, pixels)[at] != number[at]


def test_a_noisy_shape_is_drawn_towards_its_typeface_and_a_sure_one_is_not():
    noise = np.random.default_rng(0).normal(0, 0.12, DEMO_SHAPES.shape) * (DEMO_SHAPES != 0)
    noise[1:] = 0
    glyphs = reshaped(GLYPHS, DEMO_SHAPES + noise, (noise[:, OWN] ** 2).sum(axis=(1, 2)))
    errors = (mean_shapes(towards_typeface(glyphs, "0123456789", np.arange(10))) - DEMO_SHAPES)[:, OWN]
    assert errors[0].std() < 0.7 * noise[0, OWN].std()
    assert abs(errors[1:]).max() < 1e-6
