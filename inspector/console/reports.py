"""Handing the browser a report, to be shown in a frame of the page or saved."""

from urllib.parse import quote

from fastapi.responses import HTMLResponse

# A report holds users' file and job names, so it may run nothing and load nothing.
_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"


def report_response(html: str | bytes, save_as: str | None = None) -> HTMLResponse:
    headers = {"Content-Security-Policy": _POLICY} | (attachment(save_as) if save_as else {})
    return HTMLResponse(html, headers=headers)


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save a file."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
