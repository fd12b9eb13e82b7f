"""A real line with a gateway of either protocol, and the simulated PLC on it."""

from contextlib import contextmanager, suppress

from inspector.cli.plc import link_to
from inspector.simulator.cards import card
from inspector.simulator.plc import Plc
from inspector.simulator.plc_link import LinkLost
from inspector.simulator.setup import Setup
from tests.line.rig import Line
from tests.support import free_port, wait_for

PROTOCOLS = "modbus", "opcua"
PATIENCE_S = 60
PASS, FAIL = 1, 2


def plc_line(protocol, folder, cards, gateway=None, **tables):
    table = {protocol: {"port": free_port(), **(gateway or {})}}
    return Line(folder, cards, **{"camera": {"trigger": "software"}} | table | tables)


@contextmanager
def linked_plc(line):
    with Plc(link_to(line.config)) as plc:
        shown(plc, lambda values: values.state)
        plc.link()
        yield plc


def shown(plc, condition):
    """The first reading that meets the condition."""

    def check():
        with suppress(LinkLost):
            return condition(values := plc.read()) and values

    return wait_for(check)


def odd_cards_bad(count):
    return [card(Setup(), index=index, defect="" if index % 2 else "wrong") for index in range(count)]
