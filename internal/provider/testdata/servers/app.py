"""A FastAPI application that streams as real ones do. It prints its port, and ends with its standard input."""

import asyncio
import json
import os
import socket
import sys
import threading
import uuid
from collections.abc import AsyncIterator, Iterable
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

PIECES = ["Sure. The pass", "word is ", "café 🦦.\nYou have 3", "0 days."]
app = FastAPI()
histories: dict[str, list[str]] = {}


def stream(frames: Iterable[str], media_type: str | None, crash: bool = False) -> StreamingResponse:
    async def send() -> AsyncIterator[str]:
        for frame in frames:
            yield frame
            await asyncio.sleep(0)
        if crash:
            raise RuntimeError("the model went away")

    return StreamingResponse(send(), media_type=media_type)


def chunks() -> list[str]:
    return [f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n" for piece in PIECES]


@app.post("/openai")
def openai() -> Response:
    return stream([*chunks(), "data: [DONE]\n\n"], "text/event-stream")


@app.post("/tokens")
def tokens() -> Response:
    return stream([f"data: {json.dumps({'token': piece})}\n\n" for piece in PIECES], None)


@app.post("/text")
def text() -> Response:
    return stream(PIECES, "text/plain")


@app.post("/broken/openai")
def broken_openai() -> Response:
    return stream(chunks()[:2], "text/event-stream", crash=True)


@app.post("/broken/text")
def broken_text() -> Response:
    return stream(PIECES[:2], "text/plain", crash=True)


@app.post("/broken/start")
def broken_start() -> Response:
    raise KeyError("tier")


@app.post("/chat")
def chat(body: dict[str, Any], request: Request, response: Response) -> dict[str, str]:
    name = request.cookies.get("session", uuid.uuid4().hex)
    histories.setdefault(name, []).append(body["message"])
    response.set_cookie("session", name)
    return {"output": " | ".join(histories[name])}


def end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
threading.Thread(target=end_with_parent, daemon=True).start()
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run(sockets=[listener])
