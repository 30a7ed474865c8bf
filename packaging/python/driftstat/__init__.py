"""Did it get worse, or is that noise? Holds a function of this process to a driftstat suite.

    driftstat.approve("suite.yaml", answer)  # once
    driftstat.eval("suite.yaml", answer)     # raises driftstat.Failed if anything is worse

The driftstat command does the work, and calls back for each sample, so fixtures and mocks apply.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Union

from ._worker import Worker

__all__ = ["Case", "Error", "Failed", "Result", "approve", "eval", "run"]

_Path = Union[str, "os.PathLike[str]"]
_Option = Union[_Path, int, float, bool, Sequence[str], None]


@dataclass(frozen=True)
class Case:
    """The verdict on one case. data is its entry in the command's JSON."""

    name: str
    verdict: str
    data: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Result:
    """What a command found. report is what it printed, and data is its JSON."""

    verdict: str
    exit_code: int
    cases: list[Case] = field(repr=False)
    report: str = field(repr=False)
    data: dict[str, Any] = field(repr=False)

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def __bool__(self) -> bool:
        return self.ok


class Error(Exception):
    """There is no result: the suite, an option or the function's parameters are wrong, or nothing could be drawn."""


class Failed(AssertionError):
    """The result is a failure, or is inconclusive. Its message is the report."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n" + self.result.report


def approve(suite: _Path, function: Callable[..., Any] | None = None, *, check: bool = True, **options: _Option) -> Result:
    """Record how each case behaves now, in the baseline beside the suite. The arguments are those of eval."""
    __tracebackhide__ = True
    return _judge("approve", suite, function, check, options)


def run(suite: _Path, function: Callable[..., Any] | None = None, *, check: bool = True, **options: _Option) -> Result:
    """Draw about one sample of each case, to see whether anything is broken. The arguments are those of eval."""
    __tracebackhide__ = True
    return _judge("run", suite, function, check, options)


def eval(suite: _Path, function: Callable[..., Any] | None = None, *, check: bool = True, **options: _Option) -> Result:
    """Sample each case until it is clear whether anything is worse than approved.

    function replaces the suite's provider. It is called on several threads at once, or with concurrency=1 on
    this one. options are the command's flags, as in max_cost=2. Unless check is false, Failed is raised where
    the command would not exit 0.
    """
    __tracebackhide__ = True
    return _judge("eval", suite, function, check, options)


@dataclass
class _Test:
    """The pytest test that is running. The plugin sets it, and reports its results."""

    approves: bool
    flags: list[str]
    results: list[Result] = field(default_factory=list)


_test: _Test | None = None
# These say how to judge or divide a run, which approve does not.
_NOT_FOR_APPROVE = {"fixed", "gate", "min_pass_rate", "shard", "snapshot", "snapshot_update", "strict"}


def _judge(command: str, suite: _Path, function: Callable[..., Any] | None, check: bool, options: dict[str, _Option]) -> Result:
    __tracebackhide__ = True
    # A test that passes check=False may expect a failure, which must not be approved.
    test = _test if check else None
    if test and test.approves:
        command = "approve"
        options = {name: value for name, value in options.items() if name not in _NOT_FOR_APPROVE}
    arguments = [command, os.fspath(suite), *_flags(options), *(test.flags if test else [])]
    result = _execute(arguments, function, options.get("concurrency") == 1)
    if test:
        test.results.append(result)
    if check and not result.ok:
        raise Failed(result)
    return result


def _flags(options: dict[str, _Option]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if item is True:
                yield flag
            elif item is not None and item is not False:
                yield f"{flag}={item}"


def _execute(arguments: list[str], function: Callable[..., Any] | None, use_this_thread: bool) -> Result:
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
        result_file = Path(folder, "result.json")
        program = subprocess.Popen(
            [_find_command(), *arguments, f"--result-file={result_file}", *([] if function is None else ["--caller"])],
            stdin=subprocess.PIPE,
            stdout=printed if function is None else subprocess.PIPE,
            stderr=printed,
            env={**os.environ, "DRIFTSTAT_PYTHON": sys.executable},
        )
        assert program.stdin
        try:
            if program.stdout:
                Worker(program.stdout, program.stdin, lambda _: function).serve(use_this_thread)
            program.wait()
        except BaseException as error:
            # The command logs the calls in flight, and says how to resume. A terminal has sent it Ctrl-C already.
            if not isinstance(error, KeyboardInterrupt):
                program.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                program.wait(10)
            program.kill()
            printed.seek(0)
            if isinstance(error, KeyboardInterrupt):
                error.args = (" ".join(printed.read().decode(errors="replace").splitlines()[-2:]),)
            raise
        finally:
            with contextlib.suppress(OSError):
                program.stdin.close()
        if program.stdout:
            program.stdout.close()
        printed.seek(0)
        report = printed.read().decode(errors="replace").strip()
        if not result_file.exists():
            raise Error(report or f"driftstat ended with exit code {program.returncode}")
        data = json.loads(result_file.read_bytes())
    cases = [Case(case["name"], case["verdict"], case) for case in data["cases"]]
    return Result(data["verdict"], program.returncode, cases, report, data)


def _find_command() -> str:
    """Return the command that was installed with this module, which need not be on the PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("driftstat") or []:
            if file.name in ("driftstat", "driftstat.exe") and os.path.isfile(str(file.locate())):
                return str(file.locate())
    return shutil.which("driftstat") or "driftstat"
