"""The functions that the tests call. app.mjs has the same ones."""

import asyncio
import contextvars
import dataclasses
import os
import re
import sqlite3
import subprocess
import sys
import threading
import time

print("importing")
database = sqlite3.connect(":memory:")
everyone = threading.Barrier(8)
arrived = []
number = contextvars.ContextVar("number")
number.set(1)


def echo(text):
    return text


def pid():
    return os.getpid()


def meet():
    everyone.wait(20)
    return os.getpid()


async def meetAsync():
    arrived.append(1)
    while len(arrived) < 8:
        await asyncio.sleep(0.005)
    return os.getpid()


async def chatty(text):
    print("before", text)
    await asyncio.sleep(0.02)
    print("after", text, file=sys.stderr)
    return text


def raw():
    os.write(1, b"straight to the descriptor")
    subprocess.run(["sh", "-c", "cat; echo from a child"])
    return "answer"


def flood():
    for _ in range(20000):
        print("x" * 99)
    print("y" * 30_000_000)
    os.write(1, b"z" * 20_000_000)
    print("\nthe end")
    return "answer"


def huge():
    return "x" * (9 << 20)


def fail():
    return {}["tier"]  # raises


async def act(what):
    if what == "crash":
        await asyncio.sleep(0.2)
        print("last words")
        os._exit(7)
    if what == "hang":
        await asyncio.sleep(1000)
    if what == "freeze":
        await asyncio.sleep(0.1)
        time.sleep(1000)
    await asyncio.sleep(0.5 if what == "slow" else 0)
    return os.getpid()


def spin(file):
    child = subprocess.Popen(["sleep", "1000"])
    with open(file, "w") as out:
        out.write(f"{os.getpid()} {child.pid}\n")
    re.match(r"(a+)+$", "a" * 100 + "b")  # This holds the interpreter's lock.


def stream():
    yield from ["one ", "two"]


async def streamAsync():
    for piece in ["one ", "two"]:
        yield piece


@dataclasses.dataclass
class Label:
    name: str
    tags: set


def data():
    return Label("café", {"a"})


def query():
    return database.execute("select ?", [number.get()]).fetchone()[0]


def asserts(output):
    assert output == "good", "not good"


def forgets(output):
    output == "good"


def searches(output):
    assert output
    return re.search("good", output)
