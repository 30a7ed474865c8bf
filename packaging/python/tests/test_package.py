"""Tests of the installed wheel. .ci/try-packages runs them in a clean virtual environment."""

import asyncio
import contextvars
import sqlite3
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import driftstat
import pytest

pytest_plugins = ["pytester"]

SUITE = """
tests:
  - name: billing
    vars: {text: My card was charged twice}
    assert: [python: checks.py:is_billing]
  - name: delivery
    vars: {text: Where is my parcel?}
    assert: [equals: delivery]
"""
APP = """
def ask_model(text):
    raise RuntimeError("the real model was called")

def triage(text, teams):
    return teams[ask_model(text)]
"""
TEST = """
import functools, driftstat, pytest, app

@pytest.fixture
def teams():
    return ["billing", "delivery"]

def test_triage(teams, monkeypatch):
    monkeypatch.setattr(app, "ask_model", lambda text: 0 if "card" in text else 1)
    driftstat.eval("suite.yaml", functools.partial(app.triage, teams=teams))
"""


@pytest.fixture
def project(pytester: pytest.Pytester) -> pytest.Pytester:
    pytester.makefile(".yaml", suite=SUITE)
    pytester.makepyfile(app=APP, test_triage=TEST, checks="def is_billing(output):\n    return output == 'billing'")
    return pytester


def triage(text: str) -> str:
    return "billing" if "card" in text else "delivery"


def test_a_test_is_approved_passes_and_fails_when_the_function_gets_worse(project: pytest.Pytester) -> None:
    project.runpytest_subprocess("--driftstat-approve").assert_outcomes(passed=3)
    assert (project.path / "suite.baseline.json").exists()
    green = project.runpytest_subprocess("-v")
    green.assert_outcomes(passed=3)
    green.stdout.fnmatch_lines(["*test_triage[[]billing[]] PASSED*", "*test_triage[[]delivery[]] PASSED*100%*"])

    project.makepyfile(app=APP.replace("teams[ask_model(text)]", "teams[0]"))
    red = project.runpytest_subprocess("--junitxml=results.xml")
    assert red.ret == 1
    red.stdout.fnmatch_lines(["*when approved*", "FAIL: *delivery*", "FAILED *test_triage[[]delivery[]]*"])
    cases = ElementTree.parse(project.path / "results.xml").iter("testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    assert failed == {"test_triage": True, "test_triage[billing]": False, "test_triage[delivery]": True}

    project.runpytest_subprocess("-n", "1").assert_outcomes(failed=1)


def test_a_case_that_is_worse_is_approved_only_by_name(project: pytest.Pytester) -> None:
    driftstat.approve("suite.yaml", triage)
    project.makepyfile(test_triage=TEST.replace("else 1", "else random.randrange(2)") + "import random")
    assert project.runpytest_subprocess("--driftstat-approve").ret == 1
    assert project.runpytest_subprocess("--driftstat-approve", "--driftstat-flags=--filter delivery").ret == 0


def test_an_expected_failure_fails_no_case_and_is_not_approved(project: pytest.Pytester) -> None:
    project.makepyfile(
        test_triage="""
        import driftstat, pytest

        def test_unchecked():
            assert not driftstat.run("suite.yaml", lambda: "billing", check=False)

        @pytest.mark.xfail
        def test_marked():
            driftstat.run("suite.yaml", lambda: "billing")
        """
    )
    project.runpytest_subprocess("--driftstat-approve").assert_outcomes(passed=1, xfailed=1)
    assert not (project.path / "suite.baseline.json").exists()


def test_a_failure_is_raised_with_the_report_and_the_users_line(project: pytest.Pytester) -> None:
    def broken(text: str) -> str:
        raise KeyError(text)

    result = driftstat.run("suite.yaml", broken, check=False)
    assert (result.verdict, result.exit_code) == ("fail", 1)
    assert f"test_package.py:{broken.__code__.co_firstlineno + 1}: KeyError" in " ".join(result.report.split())
    with pytest.raises(driftstat.Failed, match="FAIL"):
        driftstat.run("suite.yaml", lambda: "billing")


def test_bad_input_is_an_error_before_any_call(project: pytest.Pytester) -> None:
    with pytest.raises(driftstat.Error, match='parameter "question"'):
        driftstat.run("suite.yaml", lambda question: pytest.fail("called"))
    with pytest.raises(driftstat.Error, match="unknown flag: --sampels"):
        driftstat.run("suite.yaml", triage, sampels=3)


def test_async_functions_see_the_callers_context_and_their_prints_go_to_the_log(project: pytest.Pytester) -> None:
    team: contextvars.ContextVar[str] = contextvars.ContextVar("team")
    team.set("billing")

    async def answer() -> str:
        await asyncio.sleep(0)
        print("thinking")
        return team.get()

    stdout = sys.stdout
    result = driftstat.run(Path("suite.yaml"), answer, filter="billing", out="log.jsonl")
    assert [(case.name, case.verdict) for case in result.cases] == [("billing", "pass")]
    assert '"thinking"' in Path("log.jsonl").read_text()
    assert sys.stdout is stdout


def test_with_a_concurrency_of_one_the_function_runs_on_the_callers_thread(project: pytest.Pytester) -> None:
    database = sqlite3.connect(":memory:")
    driftstat.approve("suite.yaml", lambda text: database.execute("select ?", [triage(text)]).fetchone()[0], concurrency=1)


def test_a_hung_call_times_out_and_the_caller_goes_on(project: pytest.Pytester) -> None:
    project.makefile(".yaml", suite="defaults: {timeout: 200ms}" + SUITE)
    released = threading.Event()
    result = driftstat.run("suite.yaml", lambda text: triage(text) if "card" in text else released.wait(), check=False)
    released.set()
    assert not result.ok and "no reply within 200ms" in result.report


def test_an_approval_of_a_callable_holds_for_the_suites_own_function(project: pytest.Pytester) -> None:
    project.makepyfile(bot="def triage(text):\n    return 'billing' if 'card' in text else 'delivery'")
    project.makefile(".yaml", suite="provider: python\nconfig: {function: bot:triage}" + SUITE)
    driftstat.approve("suite.yaml", triage, samples=20)
    assert [case.data["approved"]["samples"] for case in driftstat.run("suite.yaml").cases] == [20, 20]
