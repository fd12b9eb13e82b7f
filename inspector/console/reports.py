"""Handing the browser a report, to be shown in a frame of the page."""

from fastapi.responses import HTMLResponse

# A report holds users' file and job names, so it may run nothing and load nothing.
_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"


def report_response(html: str | bytes) -> HTMLResponse:
    return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})
