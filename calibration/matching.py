"""Labelling scans from a job. A scan gets a record only if it shows that record's value exactly."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from calibration.discovery import Print, discover
from calibration.looking import is_print
from calibration.ocr import CHARACTERS, Line
from calibration.proposals import Proposal, lines_above, propose
from calibration.refusal import Refusal, text_picture
from calibration.scans import Scan, spread_sample
from calibration.second_reader import SecondReader
from calibration.sites import SEARCHED_FROM, Sighting, Site, usual_site
from inspector.errors import InputError
from inspector.vision.print_model import MAX_ROWS

Job = Mapping[str, Sequence[str]]  # each column's values, the likeliest key first

_TRIAL_SCANS, _READ_WHOLE = 3, 7
_LEAST_ODDS = 1e-3  # of a character of the job's, against one that the job never has, such as O for 0
_MIN_ROW = 2  # characters
_MOST_CANDIDATES = 24  # in one scan; a short counter is found in much other text
_ALPHABET_ROWS = 100_000  # of a longer job, spread through it
_NO_RECORD = "it shows no record of the job"
_SOUND_FIT = 0.96  # of the usual fit: a character that has this much is no stranger to the shapes


class Column:
    """One column of a job, in which values can be looked up as they are read."""

    def __init__(self, name: str, values: Sequence[str]) -> None:
        self.name, self.values, self._sorted = name, values, sorted(values)
        self.length = len(self._sorted[len(values) // 2])
        step = len(values) // _ALPHABET_ROWS * 10 + 1  # never a whole turn of a counter's last digit
        self.alphabet = "".join(sorted(set("".join(self._sorted[::step]))))

    def has(self, start: str) -> bool:
        """Whether a value starts so."""
        at = bisect_left(self._sorted, start)
        return at < len(self._sorted) and self._sorted[at].startswith(start)

    @property
    def identifies(self) -> bool:
        """Whether most records have a value of their own."""
        some = self._sorted[len(self._sorted) // 2 :][:1000]
        return self.length >= _MIN_ROW and (2 * len(set(some)) > len(some))

    def shown_in(self, lines: Sequence[Line]) -> list[str]:
        """The values that stand in these lines, on one row or running on through the rows below."""
        allowed = [CHARACTERS.index(character) for character in self.alphabet]
        texts = [
            "".join(
                np.where(line.odds[:, allowed].max(axis=1) > _LEAST_ODDS, [*line.text(self.alphabet)], "?")
            )
            for line in lines
            if len(line.points)
        ]
        above = lines_above([line for line in lines if len(line.points)])
        found: list[str] = []
        starts = [[""] for _ in texts]
        for _ in range(MAX_ROWS):
            ends = [
                dict.fromkeys(end for start in some for end in self._go_on(start, text))
                for text, some in zip(texts, starts, strict=True)
            ]
            found += [end for some in ends for end in some if len(end) == self.length]
            starts = [[end for k in uppers for end in ends[k] if len(end) < self.length] for uppers in above]
        return list(dict.fromkeys(found))[:_MOST_CANDIDATES]

    def _go_on(self, start: str, text: str) -> Iterator[str]:
        for first in range(len(text)):
            for last in range(first + _MIN_ROW, min(len(text), first + self.length - len(start)) + 1):
                if not self.has(start + text[first:last]):
                    break
                yield start + text[first:last]

    def records(self, wanted: set[str], job: Job) -> dict[str, dict[str, str]]:
        rows = {value: row for row, value in enumerate(self.values) if value in wanted}
        return {value: {name: job[name][row] for name in job} for value, row in rows.items()}


class _Candidate(NamedTuple):
    record: dict[str, str]
    proposal: Proposal
    score: float  # with all that the scan shows of the record's other fields


def label_from_job(
    scans: Sequence[Scan], job: Job, reader: SecondReader, progress: Callable[[int, int], None]
) -> tuple[list[Scan], dict[str, str]]:
    """The scans, labelled where they can be, and what is wrong with the others, by name."""
    faults: dict[str, str] = {}
    whole = list(_readable(spread_sample(scans, _READ_WHOLE), faults))
    column = _printed_column(whole, job, reader)
    if column.length < SEARCHED_FROM:
        return _label_short(scans, _site(whole, column, job, reader), column, job, reader, progress)
    chosen = _read_whole(whole, column, job, reader)
    # The print's design, taught from those, reads the rest far more quickly than the independent reader.
    found = _first_print([scan for scan in whole if scan.name in chosen], chosen, column, reader)
    texts = {}
    for done, scan in enumerate(_readable([scan for scan in scans if scan.name not in chosen], faults)):
        progress(len(chosen) + done, len(scans))
        texts[scan.name] = _read_located(scan, found, column, reader) if found else ""
        if not (len(texts[scan.name]) == column.length and column.has(texts[scan.name])):
            reader.lines(scan)
    records = column.records(set(texts.values()), job)
    chosen |= {name: records[text] for name, text in texts.items() if text in records}
    chosen = _read_whole(list(filter(reader.has_read, scans)), column, job, reader) | chosen
    quoted = scans[0].is_key and column.name == next(iter(job))
    faults |= {name: _no_record(text, quoted) for name, text in texts.items() if name not in chosen}
    return [scan.labelled(chosen.get(scan.name, {})) for scan in scans], faults


def _site(scans: Sequence[Scan], column: Column, job: Job, reader: SecondReader) -> Site | None:
    shown = {scan: column.shown_in(reader.lines(scan)) for scan in scans}
    records = column.records({value for values in shown.values() for value in values}, job)
    sightings = [
        Sighting(scan, value, one.proposal, one.score)
        for scan, values in shown.items()
        for value in values
        for one in _candidates(reader.lines(scan), column.name, records[value])
    ]
    return usual_site(sightings, reader) if sightings else None


def _label_short(
    scans: Sequence[Scan],
    site: Site | None,
    column: Column,
    job: Job,
    reader: SecondReader,
    progress: Callable[[int, int], None],
) -> tuple[list[Scan], dict[str, str]]:
    """A short value is also found in other text, so only what stands at its site counts."""
    faults: dict[str, str] = {}
    values = {}
    for done, scan in enumerate(_readable(scans, faults)):
        progress(done, len(scans))
        if site and (value := _read_at(site, scan, column)):
            values[scan.name] = value
        else:
            faults[scan.name] = _NO_RECORD
    records = column.records(set(values.values()), job)
    return [scan.labelled(records.get(values.get(scan.name, ""), {})) for scan in scans], faults


def _read_at(site: Site, scan: Scan, column: Column) -> str:
    for lines in site.readings(scan):
        if found := [
            (one.score, value)
            for value in column.shown_in(lines)
            for one in propose(lines, {column.name: value})
            if site.holds(scan, one)
        ]:
            return max(found)[1]
    return ""


def _read_whole(
    scans: Sequence[Scan], column: Column, job: Job, reader: SecondReader
) -> dict[str, dict[str, str]]:
    """The record of each scan in which the independent reader sees one."""
    shown = [column.shown_in(reader.lines(scan)) for scan in scans]
    # What most scans show beside another value is fixed text, which a short counter happens to match.
    counts = Counter(value for values in shown for value in values)
    fixed = {value for value, count in counts.items() if 2 * count > len(scans)}
    if 2 * sum(not fixed.issuperset(values) for values in shown) <= len(scans):
        fixed = set()
    records = column.records(counts.keys() - fixed, job)
    candidates: dict[str, list[_Candidate]] = {scan.name: [] for scan in scans}
    for scan, values in zip(scans, shown, strict=True):
        for value in filter(records.__contains__, values):
            candidates[scan.name] += _candidates(reader.lines(scan), column.name, records[value])
    return _choose(candidates)


def _readable(scans: Sequence[Scan], faults: dict[str, str]) -> Iterator[Scan]:
    """Each with its frame in memory. Those that cannot be loaded go to `faults`."""
    for scan in map(Scan.kept, scans):
        try:
            scan.load()
        except InputError as error:
            faults[scan.name] = str(error)
        else:
            yield scan


def _printed_column(scans: Sequence[Scan], job: Job, reader: SecondReader) -> Column:
    """The first that tells the records apart and is seen in the scans."""
    if not scans:
        raise InputError("the scans cannot be read as images")
    columns = []
    for name, values in job.items():
        if (column := Column(name, values)).identifies or len(job) == 1:
            columns.append(column)
            if len({tuple(column.shown_in(reader.lines(scan))) for scan in scans[:_TRIAL_SCANS]} - {()}) > 1:
                return column
    for column in columns:

        def worth(scan: Scan, lines: list[Line], column: Column = column) -> tuple[int, float]:
            return int(bool(column.shown_in(lines))), 0

        reader.choose_view(scans, worth)
        if any(column.shown_in(reader.lines(scan)) for scan in scans):
            return column
    raise Refusal(
        "the scans show no record of the job. Check that it is their job and that the characters are at least"
        " 7 pixels tall, or teach from labels",
        text_picture(scans[0], reader),
    )


def _candidates(lines: Sequence[Line], field: str, record: dict[str, str]) -> list[_Candidate]:
    proposals = propose(lines, record)
    score = sum(one.score for one in proposals)
    return [_Candidate(record, one, score) for one in proposals if one.field == field]


def _form(candidate: _Candidate) -> tuple[tuple[int, ...], int]:
    """Its rows' lengths, and its quarter turn."""
    angle = np.angle(complex(*candidate.proposal.rows[0].box.along))
    return candidate.proposal.row_lengths, round(2 * angle / np.pi) % 4


def _choose(candidates: Mapping[str, Sequence[_Candidate]]) -> dict[str, dict[str, str]]:
    """For each scan, the best record among those that stand as in most scans. 0016 upside down is 9100."""
    best = [max(some, key=lambda one: one.score) for some in candidates.values() if some]
    forms = Counter(_form(one) for one in best).most_common(1)
    usual = {name: [one for one in some if _form(one) == forms[0][0]] for name, some in candidates.items()}
    return {name: max(some, key=lambda one: one.score).record for name, some in usual.items() if some}


def _first_print(
    scans: Sequence[Scan], records: Mapping[str, Mapping[str, str]], column: Column, reader: SecondReader
) -> Print | None:
    """None if the scans are too few."""
    if len(scans) < 2:
        return None
    labelled = [scan.labelled({column.name: records[scan.name][column.name]}) for scan in scans]
    return next(iter(discover(labelled, reader, lambda done, total: None)), None)


def _read_located(scan: Scan, found: Print, column: Column, reader: SecondReader) -> str:
    """By the taught shapes where they fit well, else by the independent reader; ? stands for a doubt."""
    alphabet, search, layout = found.design.alphabet, found.design.search, found.design.layout
    seen = found.look(scan.labelled({column.name: "?" * column.length}), None)
    if not seen or not is_print(seen, found.design):
        return ""
    odds = reader.reread(scan, seen.detection.poses, layout.row_starts)
    text = ""
    for shape, fit, own in zip(seen.detection.shapes, seen.detection.fits, odds, strict=True):
        read = max(column.alphabet, key=lambda character: own[CHARACTERS.index(character)])
        read = read if own[CHARACTERS.index(read)] > _LEAST_ODDS else "?"
        untaught = read != "?" and read not in alphabet
        text += alphabet[shape] if fit > _SOUND_FIT * search.usual_fit and not untaught else read
    return text


def _no_record(text: str, quoted: bool) -> str:
    if not text:
        return _NO_RECORD
    if "?" in text:
        return f"its character at position {text.index('?') + 1} cannot be read"
    return f"it reads as {text if quoted else 'a value'}, which is not in the job"
