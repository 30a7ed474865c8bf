# The wheel's _worker.py is internal/worker/worker.py.
from collections.abc import Callable
from typing import IO, Any

class Worker:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], find: Callable[[dict[str, Any]], Any]) -> None: ...
    def serve(self, use_this_thread: bool) -> None: ...
