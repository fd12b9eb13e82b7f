"""One replay from start to end: what was asked for, and the findings."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inspector.errors import InputError
from inspector.protocol.verdict import Verdict
from inspector.qa.exports import HTML_SUFFIXES, VERDICT_SUFFIXES, check_output, write_verdicts
from inspector.qa.findings import Findings
from inspector.qa.pictures import Gallery
from inspector.qa.rehearsal import CARDS_PER_S, MIN_CARDS_PER_S, Rehearsal
from inspector.qa.replay import fields_for, replay
from inspector.qa.retraining import ScanFolder, require_in_step
from inspector.qa.scoring import FALSE_REJECT, Limit, Score
from inspector.qa.sources import open_source
from inspector.qa.truth import Truth
from inspector.records.files import open_atomically, write_atomically


@dataclass(frozen=True)
class Review:
    """The options of `inspector replay` and `inspector compare`, which describe them."""

    frames: Path
    model: Path | None = None
    against: Path | None = None
    expected: Path | None = None
    trigger: Literal["each", "free"] | None = None
    last: int | None = None
    workers: int | None = None
    truth: Path | None = None
    max_escapes: str | None = None
    max_false_rejects: str | None = None
    max_differences: int | None = None
    out: Path | None = None
    report: Path | None = None
    false_rejects_to: Path | None = None
    publish: str | None = None
    rate: float | None = None

    def run(self, progress: Callable[[int, int | None], object] = lambda done, total: None) -> Findings:
        """Every input is checked before any output is touched."""
        limits = [
            None if text is None else Limit.parse(text) for text in (self.max_escapes, self.max_false_rejects)
        ]
        if (any(limits) or self.false_rejects_to) and not self.truth:
            raise InputError("escapes and false rejects are known only with --truth")
        if self.rate is not None and not (self.publish and (self.rate == 0 or self.rate >= MIN_CARDS_PER_S)):
            raise InputError(f"--rate goes with --publish, and is 0 or at least {MIN_CARDS_PER_S}")
        fields = fields_for(self.model, self.against)
        source = open_source(self.frames, self.expected, self.trigger, self.last, fields)
        if self.max_differences is not None and not (source.recording or self.against):
            raise InputError(f"{self.frames} is no recording, so it has no verdicts to differ from")
        outcomes = replay(source, self.model, self.against, self.workers)
        if self.false_rejects_to and self.expected:  # a pass of its own, since a video is counted at its end
            require_in_step(open_source(self.frames, self.expected, self.trigger, fields=fields))
        findings = Findings(
            f"Replay of {Path(*self.frames.resolve().parts[-2:])}",
            timed=source.recording is not None,
            score=Score(Truth(self.truth)) if self.truth else None,
            gallery=Gallery() if self.report else None,
        )
        if self.against:
            findings.compared_with = self.against.name
        for path, suffixes in (self.out, VERDICT_SUFFIXES), (self.report, HTML_SUFFIXES):
            if path:
                check_output(path, suffixes, [self.expected, self.truth, self.model, self.against])

        def judged(scans: ScanFolder | None) -> Iterator[Verdict]:
            for done, outcome in enumerate(outcomes, 1):
                if findings.add(outcome) == FALSE_REJECT and scans:
                    scans.add(outcome.card, outcome.shown)
                progress(done, source.total)
                yield outcome.verdict

        with ExitStack() as stack:
            scans = stack.enter_context(ScanFolder(self.false_rejects_to)) if self.false_rejects_to else None
            verdicts = judged(scans)
            if self.publish:
                rate = CARDS_PER_S if self.rate is None and not source.recording else self.rate
                verdicts = Rehearsal(self.publish).play(verdicts, rate)
            if self.out:
                write_verdicts(stack.enter_context(open_atomically(self.out)), verdicts, self.out.suffix)
            else:
                deque(verdicts, maxlen=0)

        findings.cut_short, findings.miscounted = source.error, bool(source.miscounted)
        findings.notes += source.notes + (findings.score.notes if findings.score else [])
        if counts := [f"{name} on {count:,}" for name, count in findings.unjudged.items()]:
            findings.notes.append(
                f"Covered in the recording, so not judged and taken as recorded: {', '.join(counts)}"
                f" of {findings.trends.cards:,} cards."
            )
        if scans:
            findings.notes.append(f"False rejects added to {scans.folder}: {len(scans.added):,}.")
        findings.apply_gates(limits[0], limits[1], self.max_differences)
        if self.report:
            from inspector.qa.report import html_report  # loads Matplotlib

            write_atomically(self.report, html_report(findings).encode())
        return findings
