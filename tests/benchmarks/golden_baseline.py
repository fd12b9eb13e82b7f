"""The whole-card check that an engineer would put together from OpenCV and zxing-cpp.

The outline and ECC on a small copy give the card's pose, and one warp straightens it. Then come a difference
from the golden image, `matchTemplate` for each character, and zxing-cpp on each code's region.

Nobody draws regions for it: it is handed the layout that our model found. Its limits are set on the scans.
"""

from collections import defaultdict

import cv2
import numpy as np
import zxingcpp

from inspector.vision.card.field_result import PrintResult
from tests.benchmarks.contest import grey_of

SIZE = 1024, 640  # of the straightened card, however many pixels the camera has
INNER = 0.98  # the share of the card's width that it shows, as the die cut wanders
PX_PER_MM = SIZE[0] / (85.6 * INNER)
SMALL_WIDTH_PX = 400  # a frame is halved until it is narrower: to a quarter at 1280×960
MOTION = cv2.MOTION_AFFINE
ECC_END = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3
EDGES = 15, 45  # Canny's thresholds
REACH_PX, MOST_DEG = round(1.4 * PX_PER_MM), 3  # the tolerance of a print's place, as ours
STEP_PX = 3  # how far a character may stand from where the one before it suggests
QUIET_PX = round(3.5 * PX_PER_MM)  # around a code
NOISE = 0.02  # of the local brightness, added to the golden image's spread
MARGIN = 1.5  # a measure may be this many times the scans' worst


class Rejected(Exception):
    pass


def scaling(factor):
    """To a picture that is this many times as large."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def halved(picture, times):
    for _ in range(times):
        height, width = (side // 2 for side in picture.shape)
        picture = cv2.resize(
            picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
        )
    return picture


def outline_pose(small):
    """From the straightened card at a quarter of its size to `small`, and the outline's aspect."""
    edges = cv2.dilate(cv2.Canny(cv2.blur(small, (3, 3)), *EDGES), None)
    contours = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        raise Rejected("no card")
    centre, sides, degrees = max(map(cv2.minAreaRect, contours), key=lambda box: box[1][0] * box[1][1])
    angle = np.radians((degrees + 45) % 90 - 45)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn *= INNER * (max(sides) - 2) / (SIZE[0] / 4)
    pose = np.vstack([np.column_stack([turn, centre - turn @ np.divide(SIZE, 8)]), [0, 0, 1]])
    return pose.astype(np.float32), min(sides) / max(sides)


def flattened(card):
    """A quarter of the size, with the lighting divided out."""
    small = halved(card, 2).astype(np.float32) + 10
    return small / cv2.blur(small, (41, 41))


def hue(frame):
    """The shares of blue, green and red in the middle of the view."""
    if frame.ndim == 2:
        return np.zeros(3)
    height, width = frame.shape[:2]
    means = np.array(cv2.mean(frame[height // 3 : -height // 3 : 8, width // 3 : -width // 3])[:3])
    return means / means.sum()


def unit(patch):
    values = patch.astype(np.float32).ravel()
    values -= values.mean()
    return values / (np.linalg.norm(values) + 1e-6)


class Text:
    """Follows a print character by character, each matched with the mean picture of the expected one."""

    def __init__(self, field, cards, boxes, values):
        """`boxes` are the cells in the straightened scans, of shape (scans, characters, 4, 2)."""
        self.field = field
        self.size = np.ptp(boxes, axis=2).mean(axis=(0, 1)).round().astype(int).tolist()
        cells = defaultdict(list)
        for card, centres, value in zip(cards, boxes.mean(axis=2), values, strict=True):
            for centre, character in zip(centres, value, strict=True):
                cells[character].append(cv2.getRectSubPix(card, self.size, centre.tolist()))
        self.templates = {one: np.mean(own, axis=0).round().astype(np.uint8) for one, own in cells.items()}
        self.alphabet, self.units = list(cells), np.array([unit(one) for one in self.templates.values()])
        corners = boxes.mean(axis=(0, 2)) - (np.array(self.size) - 1) / 2
        self.corners = corners.round().astype(int).tolist()
        self.area = cv2.boundingRect(boxes.reshape(-1, 2))

    def unlikeness(self, card, record):
        """Of the worst character."""
        (width, height), reach, dx, dy = self.size, REACH_PX, 0, 0
        worst, patches, shifts = 1.0, [], []
        for (x, y), character in zip(self.corners, record[self.field], strict=True):
            left, top = max(x + dx - reach, 0), max(y + dy - reach, 0)
            window = card[top : y + dy + reach + height, left : x + dx + reach + width]
            if character not in self.templates or len(window) < height or window.shape[1] < width:
                raise Rejected("character")
            matches = cv2.matchTemplate(window, self.templates[character], cv2.TM_CCOEFF_NORMED)
            _, score, _, (column, row) = cv2.minMaxLoc(matches)
            dx, dy, reach, worst = left + column - x, top + row - y, STEP_PX, min(worst, score)
            patches.append(window[row : row + height, column : column + width])
            shifts.append((dx, dy))
        # A 3 matches an 8 well, so the expected character must also be the one that matches best.
        cells = np.array(patches, np.float32).reshape(len(patches), -1)
        if "".join(self.alphabet[k] for k in (cells @ self.units.T).argmax(axis=1)) != record[self.field]:
            raise Rejected("another character")
        length = np.hypot(*np.subtract(self.corners[-1], self.corners[0]))
        if np.degrees(np.hypot(*np.subtract(shifts[-1], shifts[0])) / length) > MOST_DEG:
            raise Rejected("askew")
        return 1 - worst


class Symbol:
    def __init__(self, code, corners):
        self.code, self.centre = code, corners.mean(axis=(0, 1))
        self.format = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat[code.format])
        self.area = x, y, width, height = cv2.boundingRect(corners.reshape(-1, 2))
        self.origin = left, top = max(x - QUIET_PX, 0), max(y - QUIET_PX, 0)
        self.region = np.s_[top : y + height + QUIET_PX, left : x + width + QUIET_PX]

    def check(self, card, record):
        text = np.array(list(self.code.template))
        for field, places in self.code.parts:
            text[places] = list(record[field])
        found = zxingcpp.read_barcode(
            card[self.region], self.format, try_rotate=False, try_downscale=False, try_invert=False
        )
        if not (found and found.text.startswith("".join(text))):
            raise Rejected("code")
        first, last = found.position.top_left, found.position.bottom_right
        if abs(self.origin[0] + (first.x + last.x) / 2 - self.centre[0]) > REACH_PX:
            raise Rejected("code off its place")


class GoldenBaseline:
    name = "OpenCV and zxing-cpp"

    def __init__(self, scans, ours):
        """`scans` have a frame and the expected record. `ours` is an Inspector, which gives the layout."""
        results = [ours.inspect(scan.frame, scan.expected) for scan in scans]
        scans, results = zip(
            *(pair for pair in zip(scans, results, strict=True) if pair[1].passed), strict=True
        )
        self.halvings = int(np.ceil(np.log2(scans[0].frame.shape[1] / SMALL_WIDTH_PX)))
        self.reference = None
        for some in (scans[:1], scans, scans):  # the first scan is the reference until there is a median
            cards, poses, aspects = zip(*(self._straightened(scan.frame) for scan in some), strict=True)
            self.reference = np.median([halved(card, 2) for card in cards], axis=0).astype(np.uint8)
        self.aspect, self.hue = np.median(aspects), np.median([hue(scan.frame) for scan in scans], axis=0)

        def on_cards(points):
            pairs = zip(points, poses, strict=True)
            moved = [cv2.perspectiveTransform(one, np.linalg.inv(pose)) for one, pose in pairs]
            return np.array(moved, np.float32)

        self.texts = [
            Text(
                one.field,
                cards,
                on_cards(PrintResult(result.reading.prints[k], None).boxes for result in results),
                [scan.expected[one.field] for scan in scans],
            )
            for k, one in enumerate(ours.model.prints)
        ]
        self.symbols = [
            Symbol(
                code,
                on_cards(cv2.perspectiveTransform(code.corners[None], one.reading.pose) for one in results)[
                    :, 0
                ],
            )
            for code in ours.model.codes
        ]
        self._set_limits(scans, np.array([flattened(card) for card in cards]))

    def passes(self, card):
        try:
            return bool((self.measures(card.frame, card.expected) <= self.limits).all())
        except Rejected:
            return False

    def measures(self, frame, record):
        """Of the artwork, the outline, the colour and each text. Greater is worse."""
        card, _, aspect = self._straightened(frame)
        for symbol in self.symbols:
            symbol.check(card, record)
        return np.array(
            [
                self._difference(flattened(card), *self.golden),
                abs(aspect - self.aspect),
                np.abs(hue(frame) - self.hue).max(),
                *(text.unlikeness(card, record) for text in self.texts),
            ]
        )

    def _straightened(self, frame):
        grey = grey_of(frame)
        small = halved(grey, self.halvings)
        pose, aspect = outline_pose(small)
        if self.reference is not None:
            try:
                pose[:2] = cv2.findTransformECC(self.reference, small, pose[:2], MOTION, ECC_END, None, 3)[1]
            except cv2.error:  # it did not converge
                raise Rejected("no card") from None
        pose = scaling(2**self.halvings) @ pose @ scaling(1 / 4)
        return (
            cv2.warpAffine(grey, pose[:2], SIZE, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP),
            pose,
            aspect,
        )

    def _golden_of(self, flats):
        """The mean, and each pixel's weight: less where the scans differ, and none on the prints."""
        weights = 1 / (flats.std(axis=0) + NOISE)
        for one in (*self.texts, *self.symbols):
            x, y, width, height = np.array(one.area) // 4
            weights[max(y - 2, 0) : y + height + 3, max(x - 2, 0) : x + width + 3] = 0
        return flats.mean(axis=0), weights

    @staticmethod
    def _difference(flat, mean, weights):
        """Over the worst spot of 1.6 mm, which dust does not fill."""
        return cv2.blur(cv2.absdiff(flat, mean) * weights, (5, 5)).max()

    def _set_limits(self, scans, flats):
        self.golden, measured = self._golden_of(flats), []
        for k, scan in enumerate(scans):
            try:
                measured.append(self.measures(scan.frame, scan.expected))
            except Rejected:
                continue
            # A scan is too like a golden image that it is part of.
            measured[-1][0] = self._difference(flats[k], *self._golden_of(np.delete(flats, k, axis=0)))
        self.limits = MARGIN * np.max(measured, axis=0)
