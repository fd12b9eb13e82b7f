"""From a picture of a card to a frame: light, lens, pose, sensor noise and compression."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.conditions import CONDITIONS
from inspector.simulator.design import Design
from inspector.simulator.face import face
from inspector.simulator.typefaces import Pixels

Matrix = NDArray[np.float64]

BELT_LEVEL = 24
NOISE_SD = 32  # of the stored noise
NOISE_SLACK_PX = 256  # the stored noise is this much larger than a frame, which takes a random part of it
JPEG_BLOCK_PX = 16
SHARPENING_PX = 1.2  # the radius of the unsharp mask
HALF_TURN = np.diag([-1.0, -1.0, 1.0])


def shift(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def project(matrix: Matrix, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where a homography takes points whose last axis is x, y."""
    return np.asarray(cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix), float).reshape(points.shape)


def corners(picture: Pixels) -> NDArray[np.float64]:
    height, width = picture.shape[:2]
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)


def random_pose(design: Design, rng: Generator) -> Matrix:
    """From the card's picture to the view, whose origin is the frame's centre and whose x is along the belt.

    The whole card stays in the frame.
    """
    conditions = CONDITIONS[design.conditions]
    picture = face(design.stock).picture
    half = np.array(picture.shape[1::-1]) / 2
    pose = np.eye(3)
    pose[:2] = cv2.getRotationMatrix2D(
        (0, 0), conditions.angle_deg * rng.uniform(-1, 1), 1 + conditions.scale * rng.uniform(-1, 1)
    )
    pose[2, :2] = conditions.perspective * rng.uniform(-1, 1, 2) / half
    centred = pose @ shift(*-half)
    view = np.array(design.view_size)
    room = np.maximum(view / 2 - np.abs(project(centred, corners(picture))).max(axis=0), 0)
    return shift(*np.minimum(conditions.shift * view, room) * rng.uniform(-1, 1, 2)) @ centred


def to_frame(design: Design) -> Matrix:
    """From the view to the frame's pixels."""
    turn = np.linalg.matrix_power(np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]), design.quarter_turns)
    return np.asarray(shift(*(np.array(design.frame_size) - 1) / 2) @ turn, float)


def illuminate(design: Design, picture: Pixels, rng: Generator) -> Pixels:
    """The card under uneven light and glare, through a lens, as it moves."""
    conditions = CONDITIONS[design.conditions]
    height, width = picture.shape[:2]

    def stretched(field: NDArray[np.floating]) -> Pixels:
        smooth = cv2.resize(field.round().astype(np.uint8), (width, height))
        return np.asarray(
            cv2.cvtColor(smooth, cv2.COLOR_GRAY2BGR) if design.stock.colour else smooth, np.uint8
        )

    y, x = np.linspace(-1, 1, 24)[:, None], np.linspace(-1, 1, 36)
    along, across, bow = conditions.shading * rng.uniform(-1, 1, 3)
    gain = rng.uniform(*conditions.gain) * (1 + along * x + across * y / 2 - abs(bow) * x * x / 2)
    lit = cv2.multiply(picture, stretched(128 * gain), scale=1 / 128)
    if conditions.glare and rng.random() < 0.5:
        centre_x, centre_y, radius = rng.uniform((-0.8, -0.2, 0.15), (0.8, 0.8, 0.45))
        spot = np.exp(-((x - centre_x) ** 2 + (y - centre_y) ** 2 / 2) / radius**2)
        glare = stretched(conditions.glare * rng.uniform(0.4, 1) * spot)
        lit = cv2.add(lit, cv2.bitwise_and(glare, cv2.threshold(picture, 0, 255, cv2.THRESH_BINARY)[1]))

    defocus = rng.uniform(*conditions.defocus) * design.detail_px
    lens = cv2.getGaussianKernel(2 * round(2.5 * defocus) + 1, defocus).ravel()
    smear_px = 1 + rng.uniform(0, conditions.motion) * design.detail_px / 2
    reach = np.arange(-int(smear_px), int(smear_px) + 1)
    smear = np.clip(smear_px - np.abs(reach), 0, 1)
    return np.asarray(cv2.sepFilter2D(lit, -1, np.convolve(lens, smear / smear.sum()), lens), np.uint8)


def photograph(design: Design, cards: Iterable[tuple[Pixels, Matrix]], rng: Generator) -> Pixels:
    """A frame of the belt with these lit pictures on it, each at its pose."""
    conditions = CONDITIONS[design.conditions]
    width, height = design.frame_size
    frame = np.full((height, width, 3) if design.stock.colour else (height, width), design.belt, np.uint8)
    parts = []
    for picture, pose in cards:
        matrix = to_frame(design) @ pose
        blocks = project(matrix, corners(picture)) // JPEG_BLOCK_PX
        extent = np.array([blocks.min(axis=0), blocks.max(axis=0) + 1], int) * JPEG_BLOCK_PX
        (left, top), (right, bottom) = extent.clip(0, (width, height))
        part = frame[top:bottom, left:right]
        if design.belt:
            _hide_belt(frame, picture, matrix)
        if part.size:
            cv2.max(part, cv2.warpPerspective(picture, shift(-left, -top) @ matrix, part.shape[1::-1]), part)
            parts.append(part)

    top, left = rng.integers(NOISE_SLACK_PX, size=2)
    noise = _noise(frame.shape)[top : top + height, left : left + width]
    strength = rng.uniform(*conditions.noise) / NOISE_SD
    cv2.addWeighted(frame, 1, noise, strength, BELT_LEVEL - 128 * strength, frame)
    if design.sharpening:
        soft = cv2.GaussianBlur(frame, (0, 0), SHARPENING_PX)
        cv2.addWeighted(frame, 1 + design.sharpening, soft, -design.sharpening, 0, frame)
    if conditions.jpeg:
        quality = [cv2.IMWRITE_JPEG_QUALITY, round(rng.uniform(*conditions.jpeg))]
        for part in parts:  # compressing the bare belt too would double the time
            part[:] = np.asarray(cv2.imdecode(cv2.imencode(".jpg", part, quality)[1], cv2.IMREAD_UNCHANGED))
    return frame


def _hide_belt(frame: Pixels, picture: Pixels, matrix: Matrix) -> None:
    """Blacken a light belt where the card lies. The card's blurred rim is left dark, as its shadow."""
    plane = picture if picture.ndim == 2 else cv2.extractChannel(picture, 1)
    outline = max(cv2.findContours(plane, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    sixteenths = (16 * project(matrix, outline.astype(float))).astype(np.int32)
    cv2.fillPoly(frame, [sixteenths], (0, 0, 0), cv2.LINE_AA, 4)


@lru_cache(maxsize=2)
def _noise(shape: tuple[int, ...]) -> Pixels:
    larger = (shape[0] + NOISE_SLACK_PX, shape[1] + NOISE_SLACK_PX, *shape[2:])
    noise = np.random.default_rng(0).standard_normal(larger, np.float32) * NOISE_SD + 128
    return noise.round().clip(0, 255).astype(np.uint8)
