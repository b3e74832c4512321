#!/usr/bin/env python3
"""Compares kernfit's accidental-double findings with the FP64 instructions in nvcc's PTX.

    compare_fp64.py DIRECTORY [--kernfit PROGRAM] [--keep FOLDER] [--most N] [--richest N] [-- NVCC FLAGS]

A line is an accidental site if it has FP64 arithmetic, its PTX function has floats, loads and stores no
double data and is no instantiation for double, and its source function never says `double`. A finding is real
if there is FP64 arithmetic in its statement. Findings in code that nvcc did not emit are not judged. Each
disagreement is printed.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nvcc_runs import Nvcc, cuda_files, split_flags
from timing import run_timed

Line = tuple[Path, int]

LOCATION = re.compile(r"\.loc\s+(\d+) (\d+) (\d+)(?:.*inlined_at (\d+) (\d+) (\d+))?")
FP64 = re.compile(r"(@\S+\s+)?(?!(ld|st|mov|selp|cvt\.f64\.f32|cvt\.ftz\.f64\.f32)\b)[a-z][\w.]*\.f64")
DOUBLE_DATA = re.compile(r"^\s*(ld|st|atom|red|wmma)\.(?!param|local)[\w.:]*f64", re.MULTILINE)
DOUBLE_LITERAL = re.compile(r"(?<![\w.])(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?(?![\w.])|M_PI")
# sinf and cosf reduce a huge argument with one product in double, between two conversions.
REDUCTION = re.compile(
    r"cvt\.rn\.f64\.s64[^;]*;\s*mul(\.rn)?\.f64[^;]*0d3BF921FB54442D19;\s*cvt\.rn(\.ftz)?\.f32\.f64[^;]*;"
)


@dataclass
class Emitted:
    lines: set[Line] = field(default_factory=set)
    fp64: set[Line] = field(default_factory=set)
    fp64_counts: Counter[Line] = field(default_factory=Counter)
    float_data_fp64: set[Line] = field(default_factory=set)


def is_made_for_double(function: str) -> bool:
    names = re.findall(r"^\S*\s*\.(?:entry|func).*?(_Z\w+)", function, re.MULTILINE)
    if not names or ".f64" not in function:
        return False
    return re.search(r"<[^(]*\bdouble\b", run_timed(["c++filt", names[-1]]).out) is not None


def read_ptx(ptx: str, root: Path, emitted: Emitted) -> None:
    """Gives each instruction to the innermost line of the project that it was inlined through."""
    files = {number: (root / name).resolve() for number, name in re.findall(r'\.file\s+(\d+) "([^"]+)"', ptx)}
    for function in re.split(r"^}", REDUCTION.sub("", ptx), flags=re.MULTILINE):
        float_data = (
            ".f32" in function and not DOUBLE_DATA.search(function) and not is_made_for_double(function)
        )
        owners: dict[tuple[str, ...], Line | None] = {}
        line: Line | None = None
        for text in map(str.strip, function.splitlines()):
            if place := LOCATION.match(text):
                path = files[place[1]]
                line = (
                    (path, int(place[2])) if path.is_relative_to(root) else owners.get(place.group(4, 5, 6))
                )
                owners[place.group(1, 2, 3)] = line
            elif line and line[1] and text.endswith(";"):
                emitted.lines.add(line)
                if FP64.match(text):
                    emitted.fp64.add(line)
                    emitted.fp64_counts[line] += 1
                    if float_data:
                        emitted.float_data_fp64.add(line)


@cache
def source_lines(path: Path) -> list[str]:
    return ["", *path.read_text(errors="replace").split("\n")]


def statement_around(line: Line) -> set[Line]:
    path, first = line
    text = [re.sub(r"//.*|/\*.*?\*/", "", each).strip() for each in source_lines(path)]
    last = first
    while first > 1 and text[first - 1] and not text[first - 1].endswith((";", "{", "}")):
        first -= 1
    while last + 1 < len(text) and not text[last].endswith((";", "{", "}")):
        last += 1
    return {(path, number) for number in range(first, last + 1)}


def function_says_double(line: Line) -> bool:
    path, number = line
    start = number
    while start > 1 and not re.search(r"__(global|device)__", source_lines(path)[start]):
        start -= 1
    code = re.sub(r"//.*", "", "\n".join(source_lines(path)[start : number + 1]))
    return re.search(r"\bdouble", code) is not None


def count_double_literals(source: Path) -> int:
    """Those in functions that run on the device and never say `double`."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", "\n".join(source_lines(source)))
    functions = re.findall(r"__(?:global|device)__[^;{]*\{[\s\S]*?\n ?\}", code)
    return sum(len(DOUBLE_LITERAL.findall(function)) for function in functions if "double" not in function)


def compile_all(
    root: Path, sources: list[Path], flags: list[str], keep: Path, enough: int | None
) -> tuple[list[Path], Emitted]:
    nvcc = Nvcc(root, flags)
    compiled, emitted = [], Emitted()
    for source in sources:
        ptx = keep / (
            hashlib.sha256(repr((source, flags)).encode() + source.read_bytes()).hexdigest() + ".ptx"
        )
        if not ptx.exists() and nvcc.compile(source, ["-ptx", "-lineinfo", "-o", str(ptx)]).status != 0:
            ptx.write_text("")
        if text := ptx.read_text(errors="replace"):
            compiled.append(source)
            read_ptx(text, root, emitted)
        if len(compiled) == enough:
            break
    return compiled, emitted


def show(heading: str, lines: set[Line], root: Path) -> None:
    for path, number in sorted(lines):
        print(f"{heading} {path.relative_to(root)}:{number}: {source_lines(path)[number].strip()[:140]}")


def main() -> int:
    words, flags = split_flags(sys.argv[1:])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--kernfit", default=str(Path(__file__).resolve().parents[1] / "build/kernfit"))
    parser.add_argument("--keep", type=Path, help="keep the PTX here for the next run")
    parser.add_argument("--most", type=int, help="take an even sample of this many files")
    parser.add_argument(
        "--richest", type=int, help="take this many files that compile, by their unsuffixed literals"
    )
    options = parser.parse_args(words)
    root = options.directory.resolve()
    sources = cuda_files(root, options.most)
    if options.richest:
        counts = Counter({source: count_double_literals(source) for source in sources})
        sources = [source for source, count in counts.most_common() if count]

    with tempfile.TemporaryDirectory() as scratch:
        keep = (options.keep or Path(scratch)).resolve()
        keep.mkdir(parents=True, exist_ok=True)
        compiled, emitted = compile_all(root, sources, flags, keep, options.richest)
    if not compiled:
        sys.exit("nvcc compiled no file")
    command = [options.kernfit, "check", "--format", "json", *map(str, compiled), "--", *flags]
    report = json.loads(run_timed(command, cwd=root).out)

    partial = {source["file"] for source in report["sources"] if source["analysis"] != "full"}
    findings = {(root / f["file"], f["line"]) for f in report["findings"] if f["rule"] == "accidental-double"}
    judged = {line for line in findings if statement_around(line) & emitted.lines}
    false = {line for line in judged if not statement_around(line) & emitted.fp64}
    covered = {line for finding in findings for line in statement_around(finding)}
    sites = {line for line in emitted.float_data_fp64 if not function_says_double(line)}
    for file in sorted(partial):
        print("partial", file)
    show("false", false, root)
    show("missed", sites - covered, root)
    show("unjudged", emitted.float_data_fp64 - sites - covered, root)
    print(f"in full: {len(compiled) - len(partial)} of {len(compiled)} files that nvcc compiles")
    print(f"found: {len(sites & covered)} of {len(sites)} accidental lines")
    print(f"real: {len(judged - false)} of {len(judged)} findings in emitted code")
    return 1 if partial or false or sites - covered else 0


if __name__ == "__main__":
    sys.exit(main())
