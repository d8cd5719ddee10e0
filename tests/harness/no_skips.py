"""A pytest plugin: in CI, a test that is skipped for want of a model or a program fails."""

import os

import pytest

MAY_SKIP = ("gpu", "privileged")  # markers for what CI cannot install


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if not any(item.get_closest_marker(name) for name in MAY_SKIP):
        fail_if_skipped(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    fail_if_skipped(report)
    return report


def fail_if_skipped(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        _file, _line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason}. In CI, only tests marked {' or '.join(MAY_SKIP)} may be skipped."
