import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.cameras.frame_ids import MAX_OLD, Buffer, FrameIds

FATES = st.lists(
    st.sampled_from(["sound", "lost", "incomplete", "headless", "twice", "overtaken"]), max_size=40
)


@given(FATES, st.sampled_from([(1, 65535), (65520, 65535), (65520, 2**64), (2**40, 2**64)]))
def test_every_exposure_keeps_its_place(fates, counter):
    fates, (first, last) = ["sound", *fates, "sound"], counter
    buffers, overtaken = [], []
    for place, fate in enumerate(fates):
        own = Buffer((first + place - 1) % last + 1, place + 1, place)
        if fate == "overtaken":
            overtaken.append(own)
        damaged = {"incomplete": [Buffer(own.id, 0, None)], "headless": [Buffer(None, 0, None)]}
        buffers += (damaged | {"sound": [own, *overtaken], "twice": [own, own]}).get(fate, [])
        overtaken = [] if fate == "sound" else overtaken
    ids = FrameIds()
    frames = [frame for buffer in buffers for frame in ids.account(buffer)]
    assert [frame.image for frame in frames] == [
        place if fate in ("sound", "twice") else None for place, fate in enumerate(fates)
    ]
    assert all(bool(frame.fault) == (frame.image is None) for frame in frames)
    assert not ids.lost_count


@pytest.mark.parametrize(
    ("jump_to", "lost_count"), [(1, False), (0, False), (7, True), (500, True), (9000, True)]
)
def test_a_jump_fails_one_card_and_says_whether_the_count_is_lost(jump_to, lost_count):
    ids = FrameIds()
    frames = [
        ids.account(Buffer(id, time, "image")) for time, id in enumerate([500, jump_to, jump_to + 1], 1)
    ]
    assert [[frame.image for frame in each] for each in frames] == [["image"], [None], ["image"]]
    assert ids.lost_count == lost_count


def test_a_reset_of_counter_and_clock_is_not_taken_for_repeats_for_ever():
    ids = FrameIds()
    ids.account(Buffer(500, 9000, "image"))
    assert not any(ids.account(Buffer(id, id, "image")) for id in range(1, MAX_OLD + 2))
    assert ids.lost_count
