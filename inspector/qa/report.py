"""One self-contained HTML page for a replay or a job."""

from inspector.qa.charts import COLOURS, draw_charts
from inspector.qa.comparison import spans
from inspector.qa.findings import CHANGED, Findings
from inspector.qa.scoring import CONFIDENCE, ESCAPE, FALSE_REJECT, WRONG_FIELD
from inspector.records.pages import data_uri, render

_FIRST_GROUPS = {
    ESCAPE: "Bad cards that passed",
    FALSE_REJECT: "Good cards that failed",
    WRONG_FIELD: "Wrong field named",
    CHANGED: "Changed",
}


def html_report(findings: Findings) -> str:
    trends, gallery = findings.trends, findings.gallery
    titles = _FIRST_GROUPS | {reason: reason for reason, _ in trends.rejects}
    groups = [
        (group, title, gallery.counts[group], gallery.exhibits(group))
        for group, title in titles.items()
        if gallery and gallery.counts[group]
    ]
    return render(
        "inspector.qa",
        "report.html",
        **vars(findings),
        charts=draw_charts(trends, findings.timed) if trends.cards else [],
        groups=groups,
        colours=COLOURS,
        confidence=CONFIDENCE,
        data_uri=data_uri,
        spans=spans,
    )
