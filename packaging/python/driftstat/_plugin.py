"""The pytest plugin: it reports each case as a test, and adds --driftstat-approve."""

from __future__ import annotations

import shlex
from collections.abc import Generator
from typing import Any, Literal

import pytest

import driftstat

RESULTS = pytest.StashKey[list[driftstat.Result]]()
CASES = pytest.StashKey[list[pytest.TestReport]]()
HOW_TO_APPROVE = "For driftstat approve --filter NAME, run: pytest --driftstat-approve --driftstat-flags='--filter NAME'"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("driftstat")
    group.addoption("--driftstat-flags", default="", help="more flags for driftstat, as in --driftstat-flags='--filter refund'")
    group.addoption(
        "--driftstat-approve",
        action="store_true",
        help="make driftstat.eval and driftstat.run approve their suites as they behave now",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    # A test that is expected to fail must not have its failures approved.
    approves = item.config.getoption("--driftstat-approve") and not item.get_closest_marker("xfail")
    driftstat._test = driftstat._Test(approves, shlex.split(item.config.getoption("--driftstat-flags")))
    item.stash[RESULTS] = driftstat._test.results
    yield
    driftstat._test = None
    # pytest-xdist takes reports only of the tests that it collected. There the test itself carries the verdict.
    if hasattr(item.config, "workerinput"):
        return
    reports = item.stash.get(CASES, [])
    item.session.testscollected += len(reports)
    for report in reports:
        item.ihook.pytest_runtest_logstart(nodeid=report.nodeid, location=report.location)
        item.ihook.pytest_runtest_logreport(report=report)
        # Reporters such as --junitxml close a test at its teardown.
        teardown = pytest.TestReport(report.nodeid, report.location, {}, "passed", None, "teardown")
        item.ihook.pytest_runtest_logreport(report=teardown)
        item.ihook.pytest_runtest_logfinish(nodeid=report.nodeid, location=report.location)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if call.when != "call":
        return
    error = call.excinfo.value if call.excinfo else None
    # A failure that the test caught, or was marked to expect, fails no case.
    failure = error.result if isinstance(error, driftstat.Failed) and report.failed else None
    results = [result for result in item.stash.get(RESULTS, []) if result.ok or result is failure]
    item.stash[CASES] = [
        case_report(item, result, case, f"{number}-" if len(results) > 1 else "")
        for number, result in enumerate(results, 1)
        for case in result.cases
    ]
    report.sections += [("driftstat", result.report) for result in results if result.ok]
    if failure is not None:
        report.longrepr = f"{failure.report}\n\n{HOW_TO_APPROVE}"


def case_report(item: pytest.Item, result: driftstat.Result, case: driftstat.Case, prefix: str) -> pytest.TestReport:
    path, line, test = item.location
    # Escapes keep a name from moving the terminal's cursor, and :: would split the test's id.
    name = prefix + repr(case.name)[1:-1].replace("::", ":")
    lines = [f"{case.verdict}: {case.data.get('reason') or result.data['reason']}"]
    for failure in case.data.get("failures") or []:
        lines.append(f"{failure['count']} × {failure['check']}: {failure['example']['detail']}")
    outcome: Literal["passed", "failed", "skipped"] = "passed"
    details: str | tuple[str, int, str] | None = None
    if case.verdict in ("fail", "error") and not result.ok:
        outcome, details = "failed", "\n".join(lines)
    elif case.verdict in ("fail", "error", "inconclusive"):
        outcome, details = "skipped", (str(item.path), (line or 0) + 1, lines[0])
    return pytest.TestReport(f"{item.nodeid}[{name}]", (path, line, f"{test}[{name}]"), {}, outcome, details, "call")
