"""A model of two fields that needs no teaching: both are read from the demo card's one print."""

from dataclasses import replace

from inspector.records.model_file import read_model, write_model
from tests.support import DEMO_MODEL

KI = "00112233445566778899AABBCCDDEEFF"


def two_field_model(folder):
    demo = read_model(DEMO_MODEL)
    prints = tuple(demo.prints[0]._replace(field=name) for name in ("iccid", "pin"))
    write_model(replace(demo, names=("iccid", "pin"), prints=prints), folder / "two.model")
    return folder / "two.model"


def altered(number):
    """With another third digit."""
    return f"{number[:2]}{(int(number[2]) + 1) % 10}{number[3:]}"


def write_records(path, cards, wrong=()):
    """The cards at the indices `wrong` get a pin that is not theirs."""
    rows = [
        f"{card.expected},{KI},{altered(card.expected) if index in wrong else card.expected}\n"
        for index, card in enumerate(cards)
    ]
    path.write_text("ICCID,Ki,PIN\n" + "".join(rows))
    return path
