"""Labels that are all longer or shorter than their print, as with padding or without a check digit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from calibration.proposals import Proposal, propose
from calibration.refusal import Refusal
from calibration.scans import Scan
from calibration.second_reader import SecondReader

_LEAST_SCANS, _MOST_SCANS = 3, 12


@contextmanager
def naming_wrong_lengths(scans: Sequence[Scan], reader: SecondReader) -> Iterator[None]:
    """Such labels make good print seem damaged, so a refusal starts with them."""
    try:
        yield
    except Refusal as refusal:
        if cause := next(_causes(scans, reader), None):
            raise Refusal(f"{cause}. With these labels, {refusal}", refusal.picture) from refusal
        raise


def _causes(scans: Sequence[Scan], reader: SecondReader) -> Iterator[str]:
    seen: defaultdict[str, list[Proposal]] = defaultdict(list)
    for scan in list(filter(reader.has_read, scans))[:_MOST_SCANS]:
        for one in propose(reader.lines(scan), scan.labels):
            seen[one.field].append(one)
    for field, proposals in seen.items():
        if len(proposals) < _LEAST_SCANS:
            continue
        if all("?" in (one.text[0], one.text[-1]) for one in proposals):
            yield f"the {field} seems to be printed shorter than it is labelled; the labels may be padded"
        elif all(one.runs_on for one in proposals):
            yield f"the {field} seems to be printed longer than it is labelled; a check digit may be missing"
