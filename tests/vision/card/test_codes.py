import cv2
import numpy as np
import pytest
import zxingcpp
from hypothesis import given
from hypothesis import strategies as st
from stdnum import ean

from calibration.design.codes import decode_all, find_codes, with_fields
from calibration.design.straightened import Straightened
from inspector.vision.card.bar_codes import BarScanner
from inspector.vision.card.codes import CodeReader
from inspector.vision.card.design import Code, Place
from inspector.vision.card.field_result import PrintResult

POSE = np.diag([0.1, 0.1, 0.01]) * 100
FLAT = Straightened((0, 0, 90, 90), 0.1)
VALUES = [f"{400638133000 + 1013 * i}" for i in range(6)]
RECORDS = [{"serial": value} for value in VALUES]
TEXTS = {"EAN13": lambda value: value + ean.calc_check_digit(value), "ITF": str, "Code39": "S{}".format}
UNREAD = Code("QRCode", "", (), False, np.zeros((4, 2), np.float32), 0.1)


def frame_with(symbology, value, turns=0, light=False, ink=200, x_mm=0, degrees=0):
    text = TEXTS.get(symbology, "sn/{}/x".format)(value)
    symbol = np.array(zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat[symbology]).to_image(scale=3))
    symbol = np.rot90(symbol[:70] if symbology in ("Code128", "Code39", "ITF", "EAN13") else symbol, turns)
    frame = np.full((900, 900), 230.0)
    frame[50:, 50:][: len(symbol), : symbol.shape[1]] -= ink * (symbol == 0)
    matrix = cv2.getRotationMatrix2D((50 + symbol.shape[1] / 2, 50 + len(symbol) / 2), degrees, 1)
    frame = cv2.warpAffine(
        frame, matrix + np.array([[0, 0, 10 * x_mm], [0, 0, 0]]), (900, 900), borderValue=230
    )
    return cv2.GaussianBlur(255 - frame if light else frame, (0, 0), 0.6).astype(np.uint8)


def taught(symbology, **look):
    frames, poses = [frame_with(symbology, value, **look) for value in VALUES], [POSE] * len(VALUES)
    (code,) = find_codes(frames, poses, FLAT).codes
    code = with_fields(code, [one.text for one in decode_all(code, frames, poses)], RECORDS)
    return CodeReader(code._replace(place=Place(1.2, 2.0)))


@pytest.mark.parametrize(
    ("symbology", "turns", "light"),
    [
        *(("Code128", 0, False), ("Code39", 1, False), ("ITF", 2, True), ("EAN13", 3, False)),
        *(("QRCode", 1, True), ("DataMatrix", 2, False), ("PDF417", 0, False), ("PDF417", 1, False)),
    ],
)
def test_a_code_reads_its_field_and_fails_if_faint_absent_or_off_its_place(symbology, turns, light):
    reader = taught(symbology, turns=turns, light=light)

    def reading(**defect):
        return reader.read(frame_with(symbology, "400638139871", turns, light, **defect), POSE)[0].reading

    assert reading(x_mm=0.6, degrees=0.5)[:2] == ("ok", "400638139871")
    assert reading(x_mm=1.5).reason == reading(degrees=2.7).reason == "misplaced"
    assert reading(ink=0).reason == "not_found"
    assert reading(ink=20).reason != "ok"


def test_a_bar_code_that_decodes_along_little_of_its_height_is_barely_readable():
    frame = frame_with("Code128", VALUES[0])
    frame[50:100, 200:240] = 30
    reading = taught("Code128").read(frame, POSE)[0].reading
    assert (reading.reason, reading.text) == ("print_defect", VALUES[0])


@pytest.mark.parametrize(("symbology", "scale"), [("Code128", 3), ("Code128", 70), ("Code39", 3)])
def test_every_line_of_a_bar_code_counts_however_long_they_are_together(symbology, scale):
    symbol = np.array(zxingcpp.create_barcode("0400638133000", zxingcpp.BarcodeFormat[symbology]).to_image())
    picture = np.pad(np.tile(symbol[5].repeat(scale), (16, 1)), ((6, 6), (30, 30)), constant_values=255)
    scanner = BarScanner(symbology, np.array([picture.shape[1], 16.0]), np.ones(2))
    found = scanner.scan(picture, 100.0)
    assert "0400638133000" in found.text and 1 <= found.lines < 1.2
    assert found.corners.mean(axis=0) == pytest.approx(np.subtract(picture.shape[::-1], 1) / 2, abs=2 * scale)


def test_a_code_39_whose_value_would_pass_for_a_pharmacy_code_reads_as_it_is(monkeypatch):
    monkeypatch.setitem(TEXTS, "Code39", str)
    (code,) = find_codes([frame_with("Code39", "807587")] * 2, [POSE] * 2, FLAT).codes
    assert CodeReader(code).decode(frame_with("Code39", "816668"), POSE).text == "816668"


def test_a_short_blurred_code_39_reads(monkeypatch):
    monkeypatch.setitem(TEXTS, "Code39", str)
    frame = frame_with("Code39", "819939")
    (code,) = find_codes([frame] * 2, [POSE] * 2, FLAT).codes
    decoded = CodeReader(code._replace(pixel_mm=0.1)).decode(cv2.GaussianBlur(frame, (0, 0), 1.5), POSE)
    assert decoded.text == "819939" and decoded.lines > 0.85


def test_a_2d_code_that_reads_poorly_is_read_again_enlarged_and_keeps_its_place(monkeypatch):
    reader, read = taught("PDF417"), CodeReader._decode_as_it_is
    monkeypatch.setattr(CodeReader, "_decode_as_it_is", lambda *args: read(*args) if args[-1] > 1 else None)
    (seen,) = reader.read(frame_with("PDF417", VALUES[0]), POSE)
    assert seen.reading.reason == "ok" and np.hypot(*seen.offset_mm) < 0.3


def test_two_bar_codes_of_one_text_are_each_found():
    frames = [frame_with("EAN13", value) for value in VALUES]
    frames = [np.minimum(frame, np.roll(frame, 170, axis=0)) for frame in frames]
    codes, weak = find_codes(frames, [POSE] * len(frames), FLAT)
    assert [code.corners[:, 1].mean() for code in codes] == pytest.approx([8.5, 25.5], abs=0.5)
    assert not weak


def test_a_code_that_few_scans_decode_is_told_apart_and_not_lost():
    frames = [frame_with("QRCode", value, ink=200 * (i < 2)) for i, value in enumerate(VALUES)]
    codes, weak = find_codes(frames, [POSE] * len(frames), FLAT)
    assert (codes, [one.format for one in weak]) == ([], ["QRCode"])


def test_scans_in_which_a_code_does_not_decode_do_not_cost_it_its_field():
    assert [part.field for part in with_fields(UNREAD, [*VALUES[:4], None, None], RECORDS).parts] == [
        "serial"
    ]


def test_a_code_of_another_length_is_not_blamed_on_the_record():
    (seen,) = taught("QRCode").read(frame_with("QRCode", VALUES[0] + "7"), POSE)
    assert "not the design's" in PrintResult(seen, VALUES[0]).message


def test_other_fixed_text_is_a_mismatch(monkeypatch):
    reader = taught("QRCode")
    monkeypatch.setitem(TEXTS, "QRCode", "sn/{}/y".format)
    assert reader.read(frame_with("QRCode", VALUES[0]), POSE)[0].reading.reason == "mismatch"


@given(*[st.text("abz:/?=&. -", max_size=6)] * 3, st.booleans())
def test_fields_are_found_in_any_fixed_text(before, between, after, grouped):
    records = [{"serial": value, "pin": f"C{value[-3:][::-1]}", "ki": "F" * 8} for value in VALUES]
    serials = [f"{value[:6]} {value[6:]}" if grouped else value for value in VALUES]
    texts = [
        f"{before}{one['pin'].lower()}{between}{serial}{after}"
        for one, serial in zip(records, serials, strict=True)
    ]
    code = with_fields(UNREAD, texts, records)
    for text, record in zip(texts, records, strict=True):
        held = {field: "".join(text[i] for i in places).upper() for field, places in code.parts}
        assert held == {name: record[name] for name in ("serial", "pin")}


def test_a_code_that_varies_beyond_its_fields_cannot_be_checked_and_a_constant_one_can():
    assert with_fields(UNREAD, [f"{value}/{i}x" for i, value in enumerate(VALUES)], RECORDS) is None
    assert with_fields(UNREAD, ["shop"] * len(VALUES), RECORDS)[1:3] == ("shop", ())
