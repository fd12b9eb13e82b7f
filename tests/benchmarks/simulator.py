"""How long the simulator takes over a frame, on one core: python -m tests.benchmarks.simulator."""

import argparse
import time

import cv2

from inspector.simulator.belt import Belt
from inspector.simulator.cards import line_cards
from inspector.simulator.random_designs import random_design
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table

SIZES = (((640, 480), 10), ((1280, 960), 20), ((2448, 2048), 38))


def ms_each(frames):
    began = time.process_time()
    count = sum(1 for _ in frames)
    return f"{1000 * (time.process_time() - began) / count:.2f}"


def rows(cards):
    for frame_size, char_px in SIZES:
        for conditions in ("ordinary", "hard"):
            setup = Setup(frame_size=frame_size, char_px=char_px, conditions=conditions)
            ms_each(line_cards(setup, 30))  # draws the card's face and the characters
            yield {
                "frame": "×".join(map(str, frame_size)),
                "conditions": conditions,
                "ms a card": ms_each(line_cards(setup, cards)),
                "ms a belt frame": ms_each(Belt(setup, cards // 10 + 1)),
            }


def whole_rows(cards):
    for seed in range(10):
        design = random_design(seed, whole=True)
        ms_each(line_cards(design, 25, bad=1))
        yield {
            "design": design,
            "ms a good card": ms_each(line_cards(design, cards // 10 + 1, bad=0)),
            "ms a bad card": ms_each(line_cards(design, cards // 10 + 1, bad=1)),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=500)
    cv2.setNumThreads(1)
    count = parser.parse_args().cards
    print_table("Simulating frames", rows(count))
    print_table("Simulating whole cards at 1280×960", whole_rows(count))
