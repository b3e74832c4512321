#!/usr/bin/env python3
"""Counts the accidental-double findings of any directories by their fix's level, and by the reason for it.

    tally_fixes.py DIRECTORY... [--kernfit PROGRAM] [--list]

Findings in files that could not be read in full are counted apart. Nothing is written or compiled.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from timing import run_timed

LEVELS = ("safe", "rounding", "likely", "unsafe", "no fix")
# The first that matches a fix's assumption or effect is its reason.
REASONS = {
    "becomes an integer or an index": r"becomes an integer|across a step|every integer|as an integer",
    "ends a loop or feeds its own next iteration": r"loop ends|next iteration",
    "reaches a singularity": r"a pole|domain",
    "cancels a declared double or a 64-bit integer": r"64-bit integer",
    "may reach such a use through an array, a launch or unread code": (
        r"last digits do not|leaves out|later launches"
    ),
    "decides a close comparison or a texel": r"either way|equality|comparison",
    "can cancel, or come near a zero": r"1%|loses digits|clear of zero|away from",
    "is an angle or an exponent of unknown size": r"angle|phase|the exponent|magnifies",
    "needs integers below 2^24": r"integers are below",
    "overflows or underflows for some floats": r"in size|exponentials|flows float|float's range",
}


def reason_of(finding: dict[str, Any]) -> str:
    fix = finding.get("fix")
    text = (fix.get("assumption") or fix["effect"].split(":")[0]) if fix else ""
    other = (
        "other"
        if fix
        else re.sub(r"'.*?'", "a name", finding["notes"][-1]["message"])
        if finding["notes"]
        else "other"
    )
    return next((reason for reason, pattern in REASONS.items() if re.search(pattern, text)), other)


def shares(levels: Counter[str]) -> tuple[float, float]:
    plain = levels["safe"] + levels["rounding"]
    return plain / levels.total(), (plain + levels["likely"]) / levels.total()


def row(name: str, levels: Counter[str]) -> str:
    counts = "".join(f"{levels[level]:>10}" for level in LEVELS)
    return "{:<32}{}{:>8.0%}{:>8.0%}".format(name, counts, *shares(levels))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--kernfit", default=str(Path(__file__).resolve().parents[1] / "build/kernfit"))
    parser.add_argument("--list", action="store_true", help="print each finding that plain --fix leaves")
    options = parser.parse_args()
    projects: list[Counter[str]] = []
    reasons: Counter[tuple[str, str]] = Counter()
    unread = 0
    print(" " * 32 + "".join(f"{level:>10}" for level in LEVELS) + "   --fix  likely")
    for directory in options.directories:
        command = [options.kernfit, "check", "--format", "json", "--select", "accidental-double"]
        findings = json.loads(run_timed(command, cwd=directory).out)["findings"]
        levels: Counter[str] = Counter()
        for finding in findings:
            if finding["rule"] != "accidental-double":
                continue
            level = finding["fix"]["safety"] if "fix" in finding else "no fix"
            if level == "no fix" and "could not be analysed" in reason_of(finding):
                unread += 1
                continue
            levels[level] += 1
            if level not in ("safe", "rounding"):
                reasons[level, reason_of(finding)] += 1
                if options.list:
                    print(f"  {finding['file']}:{finding['line']}: {level}: {reason_of(finding)}")
        if levels:
            projects.append(levels)
            print(row(directory.name, levels), flush=True)
    if not projects:
        return
    print(row("all", sum(projects, Counter())))
    means = (sum(column) / len(projects) for column in zip(*map(shares, projects), strict=True))
    print("mean of the projects: --fix {:.0%}, likely {:.0%}".format(*means))
    print(f"not counted, in code that could not be read: {unread}")
    for (level, reason), count in sorted(reasons.items(), key=lambda item: (item[0][0], -item[1])):
        print(f"{count:>5} {level}: {reason}")


if __name__ == "__main__":
    main()
