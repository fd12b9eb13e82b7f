"""Whole lines over Modbus. `mbpoll` shares no code with the gateway, and uses the documented addresses."""

import re
import shutil
import subprocess

import pytest

from inspector.protocol.registers import Control, Signal
from tests.line.plc.plc_rig import FAIL, PASS, plc_line
from tests.line.rig import good_cards
from tests.support import wait_for

needs_mbpoll = pytest.mark.skipif(not shutil.which("mbpoll"), reason="mbpoll is not installed")


class Mbpoll:
    """A new connection for each request."""

    def __init__(self, line):
        self.command = ["mbpoll", "-0", "-1", "-o", "10", "-p", str(line.config.modbus.port)]

    def read(self, address=100, count=16, *options):
        command = [*self.command, "-r", str(address), "-c", str(count), *options, "127.0.0.1"]
        output = subprocess.run(command, capture_output=True, text=True).stdout
        return {int(at): int(value) for at, value in re.findall(r"^\[(\d+)\]:\s+(\d+)", output, re.MULTILINE)}

    def write(self, *values):
        command = [*self.command, "-r", "0", "127.0.0.1", *(str(int(value)) for value in values)]
        subprocess.run(command, capture_output=True, check=True)

    def wait(self, signal):
        return wait_for(lambda: (words := self.read()).get(100, 0) & signal and words)

    def link(self):
        self.wait(Signal.RUNNING)
        self.write(0)

    def result(self):
        """The verdict, tag and seq."""
        words = self.read()
        return (words[102], words[104], words[107]) if words[100] & Signal.RESULT_VALID else None

    def take(self):
        result = self.result()
        self.write(Control.RESULT_ACK)
        self.write(0)
        return result


@needs_mbpoll
def test_mbpoll_completes_the_handshake_with_a_number_of_its_own(tmp_path):
    cards = good_cards(2)
    with plc_line("modbus", tmp_path, cards, job=None, gateway={"word_order": "low_first"}) as line:
        mbpoll = Mbpoll(line)
        mbpoll.link()
        assert mbpoll.read(128, 1, "-t", "4:int") == {128: 123456789}
        number = [int.from_bytes(cards[0].expected[at : at + 2].encode()) for at in range(0, 32, 2)]
        for tag, verdict, reason in (65535, PASS, 1), (0, FAIL, 2):
            mbpoll.wait(Signal.TRIGGER_READY)
            mbpoll.write(Control.TRIGGER, tag, *number)
            mbpoll.wait(Signal.TRIGGER_ACK)
            mbpoll.write(0)
            words = mbpoll.wait(Signal.RESULT_VALID)
            assert (words[102], words[103], words[104]) == (verdict, reason, tag)
            assert (list(mbpoll.read(132, 16, "-t", "3").values()) == number) == (verdict == PASS)
            mbpoll.take()
            assert mbpoll.result() is None
        assert [(each.tag, each.reason) for each in line.verdicts(2)] == [(65535, "ok"), (0, "mismatch")]
