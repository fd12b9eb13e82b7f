import pytest

from inspector.jobs.progress import Triggered
from inspector.jobs.rules import is_retry


@pytest.mark.parametrize(
    ("tag", "expected", "seconds_later", "retry"),
    [
        (7, "1001", 1.9, True),
        (7, "1001", 2.1, False),
        (7, "1001", -5, False),
        (7, "1002", 0.1, False),
        (7, None, 0.1, False),
        (8, "1001", 0.1, False),
        ("7", "1001", 0.1, False),
    ],
)
def test_a_retry_has_the_same_tag_and_number_within_two_seconds(tag, expected, seconds_later, retry):
    previous = Triggered(seq=1, tag=7, expected="1001", monotonic_s=100)
    assert (
        is_retry(Triggered(seq=2, tag=tag, expected=expected, monotonic_s=100 + seconds_later), previous)
        is retry
    )


def test_triggers_without_tags_are_never_retries():
    assert not is_retry(*(Triggered(seq=seq, tag=None, expected=None, monotonic_s=100) for seq in (2, 1)))
