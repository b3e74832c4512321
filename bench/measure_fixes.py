#!/usr/bin/env python3
"""Runs `kernfit check --fix` on a copy of any directory, and asks nvcc what came of it.

    measure_fixes.py DIRECTORY [--level LEVEL] [--kernfit PROGRAM] [-- NVCC FLAGS]

Every .cu file that had a finding, or may include a file that had one, is compiled before and after.
Accidental FP64 operations are the instructions of its PTX that belong to a statement with a finding. Exits
with 1 if a file no longer compiles, or a second --fix changes something.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from compare_fp64 import Emitted, read_ptx, statement_around
from nvcc_runs import Nvcc, cuda_files, split_flags
from timing import run_timed

SOURCE_SUFFIXES = {".cu", ".cuh", ".h", ".hpp", ".inl", ".c", ".cpp"}


def copy_text_files(source: Path, copy: Path) -> None:
    def is_data(folder: str, names: list[str]) -> list[str]:
        paths = [Path(folder, name) for name in names]
        return [
            path.name
            for path in paths
            if path.name == ".git" or (path.is_file() and path.stat().st_size > 1 << 20)
        ]

    shutil.copytree(source, copy, symlinks=True, ignore=is_data, copy_function=shutil.copyfile)


def includers(root: Path, files: set[Path]) -> list[Path]:
    """The .cu files among `files`, and those that reach one of them by #include, going by name alone."""
    included = {
        path: set(re.findall(r'#\s*include\s*["<](?:[^">]*/)?([^">]+)', path.read_text(errors="replace")))
        for path in root.rglob("*")
        if path.suffix in SOURCE_SUFFIXES and path.is_file()
    }
    reached = set(files)
    while more := {p for p, names in included.items() if names & {f.name for f in reached}} - reached:
        reached |= more
    return [path for path in cuda_files(root) if path in reached]


def compile_each(nvcc: Nvcc, sources: list[Path], ptx: Path) -> tuple[list[Path], Emitted]:
    compiled, emitted = [], Emitted()
    for source in sources:
        if nvcc.compile(source, ["-ptx", "-lineinfo", "-o", str(ptx)]).status == 0:
            compiled.append(source)
            read_ptx(ptx.read_text(errors="replace"), nvcc.root, emitted)
    return compiled, emitted


def measure(root: Path, kernfit: str, level: str, flags: list[str]) -> int:
    rules = "accidental-double,separate-sin-cos"
    command = [kernfit, "check", "--no-cache", "--format", "json", "--select", rules]
    check = run_timed([*command, "--", *flags], cwd=root)
    findings = json.loads(check.out)["findings"]
    sites = {(root / f["file"], f["line"]) for f in findings if f["rule"] == "accidental-double"}
    statements = {line for site in sites for line in statement_around(site)}
    nvcc = Nvcc(root, flags)
    ptx = root.parent / "out.ptx"
    compiled, before = compile_each(nvcc, includers(root, {root / f["file"] for f in findings}), ptx)

    fix = run_timed([*command, f"--fix={level}", "--", *flags], cwd=root)
    report = json.loads(fix.out)
    still_compiled, after = compile_each(nvcc, compiled, ptx)
    again = json.loads(run_timed([*command, f"--fix={level}", "--", *flags], cwd=root).out)["fixed"][
        "findings"
    ]

    for finding in report["findings"]:
        why = finding["fix"]["effect"] if "fix" in finding else "no fix"
        print(f"left {finding['file']}:{finding['line']}: {why}")
    for source in sorted(set(compiled) - set(still_compiled)):
        print("broken", source.relative_to(root))
    accidental = sum(before.fp64_counts[line] for line in statements)
    gone = before.fp64_counts.total() - after.fp64_counts.total()
    levels = Counter(f["fix"]["safety"] if "fix" in f else "no fix" for f in findings)
    print("offered:", ", ".join(f"{count} {name}" for name, count in levels.most_common()))
    print(f"findings: {len(findings)}, left: {len(report['findings'])}, fixed by a second run: {again}")
    print(f"files that still compile: {len(still_compiled)} of {len(compiled)}")
    print(f"accidental FP64 operations: {accidental}, gone: {gone}")
    print(f"processor time: check {check.cpu_seconds:.1f} s, --fix {fix.cpu_seconds:.1f} s")
    return int(again > 0 or still_compiled != compiled)


def main() -> int:
    words, flags = split_flags(sys.argv[1:])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--level", choices=["safe", "rounding", "likely"], default="rounding")
    parser.add_argument("--kernfit", default=str(Path(__file__).resolve().parents[1] / "build/kernfit"))
    options = parser.parse_args(words)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "copy"
        copy_text_files(options.directory, root)
        return measure(root, options.kernfit, options.level, flags)


if __name__ == "__main__":
    sys.exit(main())
