"""The station's state as Prometheus metrics. No card's number is among them."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from inspector.protocol.status import Status
from inspector.protocol.verdict import Verdict
from inspector.vision.reason import Reason

_LATENCY_BUCKETS_S = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.5, 1)
_MEASURES = {
    "focus": "Sharpness of the last number found; 1 is as in the scans.",
    "contrast": "Contrast of the last number found; 1 is as in the scans.",
    "glare": "Saturated share of the ground of the last number found.",
    "quality": "Print of the worst character of the last number found; at fault under 0.5.",
}


class Metrics(Collector):
    def __init__(self) -> None:
        self._status: Status | None = None
        self._measured: Verdict | None = None
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._latency = Histogram(
            "inspector_latency_seconds",
            "From a trigger or frame to its verdict.",
            buckets=_LATENCY_BUCKETS_S,
            registry=self._registry,
        )

    def observe(self, verdict: Verdict) -> None:
        if verdict.latency_ms is not None:
            self._latency.observe(verdict.latency_ms / 1000)
        if verdict.focus is not None:
            self._measured = verdict

    def text(self, status: Status | None) -> bytes:
        self._status = status
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """While the station is silent its figures are left out, never repeated."""
        status = self._status
        yield _gauge("up", "The station's heartbeat is heard.", status is not None)
        yield _gauge("ready", "A card can pass now.", status is not None and status.ready)
        if status is None:
            return
        yield _gauge("stopped", "The stop signal is raised.", status.stop is not None)
        yield _gauge("camera_up", "The camera gives frames.", not status.camera)
        yield _gauge("warnings", "Warnings of drift, a slip or unsaved frames.", len(status.warnings))
        yield _gauge("rejects_in_a_row", "Since the last pass or clear.", status.rejects_in_a_row)
        yield InfoMetricFamily("inspector_model", "The model in use.", {"hash": status.model or ""})
        yield CounterMetricFamily("inspector_unrecorded_frames", "Frames not saved.", status.unrecorded)
        verdicts = CounterMetricFamily("inspector_verdicts", "Over the journal's life.", labels=["reason"])
        for reason in Reason:
            verdicts.add_metric([reason.value], status.counters.reasons.get(reason, 0))
        yield verdicts
        if status.job and status.job.listing:
            yield _gauge("job_records", "Records in the open job's list.", status.job.listing.count)
            yield _gauge("job_position", "The record that the next card uses.", status.job.position)
        if self._measured:
            for name, meaning in _MEASURES.items():
                yield _gauge(f"{name}_ratio", meaning, getattr(self._measured, name))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"inspector_{name}", meaning, value)
