"""A pytest plugin. With CI=true everything must be installed, so a test that would skip fails."""

import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI=true allows no skip. {report.longrepr[2]}"
    return report


pytest_make_collect_report = pytest_runtest_makereport
