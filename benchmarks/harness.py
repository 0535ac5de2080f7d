"""Timing whole processes side by side, and printing the result as a Markdown table."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

Command = Sequence[object]


class Timed(NamedTuple):
    seconds: float
    outputs: list[str]


def run(commands: Sequence[Command], cores: int, env: dict[str, str] | None = None) -> Timed:
    """Run the commands, `cores` of them at a time."""

    def one(command: Command) -> bytes:
        words = [str(word) for word in command]
        return subprocess.run(words, capture_output=True, env=os.environ | (env or {})).stdout

    start = time.perf_counter()
    if len(commands) == 1:
        outputs = [one(commands[0])]
    else:
        with ThreadPoolExecutor(cores) as threads:
            outputs = list(threads.map(one, commands))
    return Timed(time.perf_counter() - start, [data.decode(errors="replace") for data in outputs])


def call(function: Callable[..., object], *values: object) -> Callable[[], Timed]:
    def timed() -> Timed:
        start = time.perf_counter()
        function(*values)
        return Timed(time.perf_counter() - start, [])

    return timed


def race(contenders: dict[str, Callable[[], Timed]], rounds: int) -> dict[str, Timed]:
    """Each one's median. They take turns, so that a busy moment falls on all of them."""
    results: dict[str, list[Timed]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return {
        name: Timed(statistics.median(each.seconds for each in runs), runs[-1].outputs)
        for name, runs in results.items()
    }


def heading() -> None:
    print("| work | kargs | peer | peer's time | ratio | target |\n|---|--:|---|--:|--:|---|")


def row(
    work: str, ours: Timed, peer: str, theirs: Timed, at_least: float = 0, at_most: float = 0
) -> None:
    """A target is how many times faster kargs must be, or how many times as long it may take."""
    ratio = ours.seconds / theirs.seconds if at_most else theirs.seconds / ours.seconds
    target = ""
    if at_most:
        target = f"at most {at_most:g}: {'met' if ratio <= at_most else '**missed**'}"
    elif at_least:
        target = f"{at_least:g}: {'met' if ratio >= at_least else '**missed**'}"
    slower = ours.seconds / theirs.seconds
    words = f"{slower:.2f} times as long" if at_most or slower > 1 else f"{ratio:.1f} times faster"
    print(f"| {work} | {shown(ours)} | {peer} | {shown(theirs)} | {words} | {target} |", flush=True)


def shown(timed: Timed) -> str:
    milliseconds = timed.seconds * 1000
    if milliseconds >= 1000:
        return f"{timed.seconds:.2f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.2f} ms"
