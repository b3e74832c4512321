#!/usr/bin/env python3
"""Compares what the launch rules' fixtures expect with what ptxas and an H100 or H200 make of them.

    tools/launch/check_on_card.py

A kernel is faulty if it hangs, gives a wrong answer, or has a race that compute-sanitizer sees. Prints each
verdict, and exits 1 if any disagrees with its fixture.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
RULES = HERE.parents[1] / "tests/rules"
FIXTURES = RULES / "launch/fixtures"
NVCC = ["nvcc", "-std=c++20", "-arch=sm_90", "-w", "--default-stream=per-thread", f"-I{RULES}"]
SHARING_MEMORY = {"warp_lockstep", "divergent_sync", "by_data", "early_exit", "block_collectives"}

# What was tried, whether kernfit reports it, and its fault if it has one.
Outcome = tuple[str, bool, str | None]


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | variables,
        text=True,
        timeout=120,
        check=False,
    ).stdout


def build(scratch: Path, *sources: Path) -> Path:
    program = scratch / sources[0].stem
    subprocess.run([*NVCC, *sources, "-o", program], check=True)
    return program


def has_race(program: Path, trial: str) -> bool:
    report = output_of("compute-sanitizer", "--tool=racecheck", program, trial, PATIENT="1")
    if "RACECHECK SUMMARY" not in report or "not supported" in report:
        sys.exit(f"compute-sanitizer cannot judge {trial}:\n{report}")
    return "Race reported" in report


def kernel_outcomes(program: Path, pool: ThreadPoolExecutor) -> Iterator[Outcome]:
    verdicts = dict(line.split() for line in output_of(program).splitlines())
    results: list[str] = []
    while len(results) < len(verdicts):  # a hang ends the program
        results += output_of(program, *list(verdicts)[len(results) :]).splitlines() or ["crashes"]

    def fault_of(trial: str, result: str) -> str | None:
        if result != "right":
            return result
        return "races" if program.name in SHARING_MEMORY and has_race(program, trial) else None

    for trial, fault in zip(verdicts, pool.map(fault_of, verdicts, results), strict=True):
        yield f"{program.name}: {trial}", verdicts[trial] == "reported", fault


def launch_outcomes(program: Path) -> Iterator[Outcome]:
    lines = (FIXTURES / f"{program.name}.cu").read_text().splitlines()
    for line, status in (map(int, row.split()) for row in output_of(program).splitlines()):
        yield f"{program.name}:{line}", "// expect" in lines[line - 1], f"error {status}" if status else None


def assembler_outcomes() -> Iterator[Outcome]:
    for fixture, complaint, reported, silent in (
        ("shared_memory_static", "too much shared", ["two_callees"], ["fits", "never_read", "dead_branch"]),
        ("launch_too_large", "out of range", ["crowded"], ["full", "bounded"]),
    ):
        log = output_of("nvcc", "-arch=sm_90", "-cubin", "-o", os.devnull, FIXTURES / f"{fixture}.cu")
        for kernel in reported + silent:
            fault = complaint if re.search(f"{kernel}.*{complaint}", log) else None
            yield f"{fixture}: {kernel}", kernel in reported, fault


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(folder)
        kernels = [pool.submit(build, scratch, source) for source in sorted(HERE.glob("trials/*.cu"))]
        launches = [
            pool.submit(build, scratch, FIXTURES / f"{name}.cu", HERE / "print_launches.cu")
            for name in ("launch_too_large", "shared_memory_limit")
        ]
        groups = [
            assembler_outcomes(),
            *(launch_outcomes(program.result()) for program in launches),
            *(kernel_outcomes(program.result(), pool) for program in kernels),
        ]
        agreements = []
        for name, is_reported, fault in (outcome for group in groups for outcome in group):
            agreements.append(is_reported == (fault is not None))
            verdict = "reported" if is_reported else "silent"
            print(
                f"{name}: {verdict}, {fault or 'sound'}{'' if agreements[-1] else ': DISAGREES'}", flush=True
            )
    print(f"{sum(agreements)} of {len(agreements)} agree")
    sys.exit(not all(agreements))


if __name__ == "__main__":
    main()
