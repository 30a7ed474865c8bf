"""Calls a team's Python functions for driftstat. The protocol is described in process.go.

driftstat runs this file as a program, and its Python package imports it to serve a callable of its own process.
It needs Python 3.9 and nothing but the standard library.
"""

from __future__ import annotations

import contextvars
import dataclasses
import enum
import functools
import importlib
import importlib.util
import inspect
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import IO, Any

# One write may be huge, and driftstat keeps only the end of what a call prints.
LONGEST_WRITE = 1 << 16

# The worker and the request that the running code serves.
current: contextvars.ContextVar[tuple[Worker, int] | None] = contextvars.ContextVar("driftstat_call", default=None)


class Capture:
    """Stands in for sys.stdout or sys.stderr, and sends what a call prints to that call's logs."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        call = current.get()
        if call is None or not isinstance(text, str):
            return self._stream.write(text)
        call[0].send(call[1], "log", text[-LONGEST_WRITE:])
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def plain(value: Any) -> Any:
    """Return a value that json cannot write as one that it can."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    if isinstance(value, bytes):
        return value.decode()
    # These cover pydantic, NumPy and datetime. Looking on the type keeps a mock from answering to all of them.
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    if type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    raise TypeError(f"the function returned a {type(value).__name__}, which is not JSON; return text or plain data")


encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=plain).encode


def joined(pieces: list[Any]) -> Any:
    """Return what a generator gave: one text if it streamed text, and else the list."""
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def find(request: dict[str, Any]) -> Any:
    """Import the module that a load request names, and return its function."""
    sys.path[:0] = [folder for folder in request["path"] if folder not in sys.path]
    name, file = request["module"], request.get("file")
    if file and not imports_as(name, file):
        # Another module has the file's name, so the file gets a name of its own.
        spec = importlib.util.spec_from_file_location(f"{name}_{request['id']}", file)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(name)
    return functools.reduce(getattr, request["name"].split("."), module)


def imports_as(name: str, file: str) -> bool:
    try:
        spec = importlib.util.find_spec(name)
        return bool(spec and spec.origin and os.path.samefile(spec.origin, file))
    except (ImportError, OSError, ValueError):
        return False


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = ""
    return {
        "parameters": [p.name for p in named],
        "required": [p.name for p in named if p.default is p.empty],
        "takes_all": any(p.kind is p.VAR_KEYWORD for p in parameters),
        "source": source,
    }


class Worker:
    """Answers the requests on one pair of pipes. Plain functions run on threads, and async ones on one event loop."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], find: Callable[[dict[str, Any]], Any]) -> None:
        self.requests = requests
        self.replies = replies
        self.find = find
        self.functions: dict[str, Callable[..., Any]] = {}
        self.context = contextvars.copy_context()
        self.lock = threading.Lock()
        self.loop: Any = None
        # Each idle thread waits on a queue of its own. The thread that called serve waits on home.
        self.idle: list[queue.SimpleQueue[Any]] = []
        self.home: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.home_is_idle = False

    def serve(self, use_this_thread: bool) -> None:
        """Answer requests until there are no more.

        With use_this_thread, calls that do not overlap run on the calling thread, which suits objects that are
        tied to it, such as a SQLite connection.
        """
        streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = Capture(sys.stdout), Capture(sys.stderr)
        self.home_is_idle = use_this_thread
        threading.Thread(target=self.read, daemon=True).start()
        try:
            self.work(self.home)
        finally:
            sys.stdout, sys.stderr = streams
            for inbox in list(self.idle):
                inbox.put(None)
            if self.loop:
                self.loop.call_soon_threadsafe(self.loop.stop)

    def read(self) -> None:
        try:
            for line in self.requests:
                self.dispatch(json.loads(line))
        finally:
            self.home.put(None)

    def dispatch(self, request: dict[str, Any]) -> None:
        if request["op"] == "ping":
            # A blocked event loop must leave the ping unanswered.
            answer = functools.partial(self.send, request["id"], "value", None)
            if self.loop:
                self.loop.call_soon_threadsafe(answer)
            else:
                answer()
        elif self.home_is_idle:
            self.home_is_idle = False
            self.home.put(request)
        elif self.idle:
            self.idle.pop().put(request)
        else:
            inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
            inbox.put(request)
            threading.Thread(target=self.work, args=(inbox,), daemon=True).start()

    def work(self, inbox: queue.SimpleQueue[Any]) -> None:
        for request in iter(inbox.get, None):
            reply = self.context.copy().run(self.handle, request, inbox is self.home)
            # The thread is idle before it replies, so that the next request finds it so.
            if inbox is self.home:
                self.home_is_idle = True
            else:
                self.idle.append(inbox)
            self.write(reply)

    def handle(self, request: dict[str, Any], interruptible: bool) -> bytes:
        current.set((self, request["id"]))
        try:
            if request["op"] == "load":
                function = self.functions[request["function"]] = self.find(request)
                # Calls see the context variables that the module set as it was imported.
                self.context = contextvars.copy_context()
                return message(request["id"], "value", describe(function))
            value = self.functions[request["function"]](**request["args"])
            if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
                value = self.wait(value)
            if isinstance(value, Iterator):
                value = joined(list(value))
            return message(request["id"], "value", value)
        except BaseException as error:
            if interruptible and isinstance(error, KeyboardInterrupt):
                raise
            status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", 0)
            raised = {
                "type": type(error).__name__,
                "message": str(error)[:LONGEST_WRITE],
                "traceback": traceback.format_exc()[-LONGEST_WRITE:],
                "assertion": isinstance(error, AssertionError),
                "status": status if isinstance(status, int) else 0,
            }
            return message(request["id"], "error", raised)

    def wait(self, pending: Any) -> Any:
        """Finish an awaitable or an async generator on the event loop, which all calls share."""
        import asyncio  # It is slow to import, and plain functions do not need it.

        async def finish() -> tuple[Any, BaseException | None]:
            try:
                value = await pending if inspect.isawaitable(pending) else pending
                if isinstance(value, AsyncIterator):
                    value = joined([piece async for piece in value])
                return value, None
            except BaseException as error:  # A SystemExit would otherwise stop the loop.
                return None, error

        with self.lock:
            if self.loop is None:
                self.loop = asyncio.new_event_loop()
                threading.Thread(target=self.loop.run_forever, daemon=True).start()
        value, error = asyncio.run_coroutine_threadsafe(finish(), self.loop).result()
        if error is not None:
            raise error
        return value

    def send(self, request_id: int, kind: str, value: Any) -> None:
        self.write(message(request_id, kind, value))

    def write(self, line: bytes) -> None:
        try:
            self.replies.write(line)
            self.replies.flush()
        except (OSError, ValueError):
            pass  # driftstat has gone, and read is about to see that.


def message(request_id: int, kind: str, value: Any) -> bytes:
    return f"\x1e{request_id} {kind} {encode(value)}\n".encode(errors="replace")


def main() -> None:
    # The pipes move to private descriptors, out of the reach of the function and its child processes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: current.set(None))
    Worker(requests, replies, find).serve(use_this_thread=True)


if __name__ == "__main__":
    main()
