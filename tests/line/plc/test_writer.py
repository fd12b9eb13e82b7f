from unittest.mock import Mock

from inspector.line.plc.writer import IDLE_S, Session, Writer


def test_a_client_that_connects_anew_for_each_write_goes_on_and_keeps_other_hosts_out():
    writer = Writer(forget := Mock())
    for _ in range(3):
        session = Session("plc", heard=0)
        assert writer.admits(session, 0)
        session.open = False
        assert not writer.admits(Session("hmi"), 1)
    assert not forget.called


def test_a_silent_writer_gives_way_and_neither_inherits_the_others_bits():
    writer = Writer(forget := Mock())
    plc, other = Session("here", heard=0), Session("here", heard=IDLE_S)
    assert writer.admits(plc, 0) and not writer.admits(other, IDLE_S / 2)
    assert writer.admits(other, IDLE_S) and forget.call_count == 1
    other.open = False
    assert writer.admits(plc, IDLE_S) and forget.call_count == 2
