#!/usr/bin/env python3
"""Times `kernfit server` beside clangd, from a keystroke to its diagnostics, and prints a Markdown table.

    editor_latency.py FILE... [--edits N] [--binary FILE] [--clangd PROGRAM]

Each file is opened and analysed once. Two seconds later both servers get the same edits: a statement typed
at the top of the file's last kernel, with another number each time. Each is sent when the last one has been
answered.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

Message = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
KERNEL_BODY = re.compile(r"(?:__global__|__kernel)\b[^;{}]*\{")


class Client:
    def __init__(self, command: list[str], folder: Path, cache: str, options: Message) -> None:
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "XDG_CACHE_HOME": cache},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.send("initialize", {"capabilities": {}, "rootUri": None, "initializationOptions": options}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: Message, **more: int) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Message:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split()[1])
        while self.process.stdout.readline().strip():
            pass
        message: Message = json.loads(self.process.stdout.read(length))
        return message

    def milliseconds_to_diagnostics(self, method: str, params: Message) -> float:
        start = time.perf_counter()
        self.send(method, params)
        while self.receive().get("params", {}).get("version") != params["textDocument"]["version"]:
            pass
        return 1000 * (time.perf_counter() - start)


def time_edits(client: Client, file: Path, edits: int) -> list[float]:
    text = file.read_text(errors="replace")
    place = [match.end() for match in KERNEL_BODY.finditer(text)][-1]
    item = {"uri": file.as_uri(), "languageId": "cuda-cpp", "version": 0, "text": text}
    client.milliseconds_to_diagnostics("textDocument/didOpen", {"textDocument": item})
    time.sleep(2)
    times = []
    for version in range(1, edits + 1):
        change = {
            "textDocument": {"uri": file.as_uri(), "version": version},
            "contentChanges": [{"text": f"{text[:place]} (void){version};{text[place:]}"}],
            "wantDiagnostics": True,  # or clangd would wait for more typing
        }
        times.append(client.milliseconds_to_diagnostics("textDocument/didChange", change))
    client.process.kill()
    client.process.wait()
    return times


def clangd_flags(file: Path) -> list[str]:
    """What a user would put in .clangd, since clangd cannot take nvcc's command line."""
    top = next((folder for folder in file.parents if (folder / ".git").exists()), file.parent)
    folders = [
        *(folder for folder in file.parents if folder.is_relative_to(top)),
        top / "src",
        top / "include",
    ]
    flags = [
        "-xcuda",
        "--cuda-gpu-arch=sm_80",
        "-std=c++17",
        "-ferror-limit=0",
        "-I/usr/local/cuda/include/cccl",
    ]
    return flags + [f"-I{folder}" for folder in folders]


def summary(times: list[float]) -> str:
    if not times:
        return "- | -"
    return f"{statistics.median(times):.0f} | {sorted(times)[int(0.95 * len(times))]:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--binary", default=str(ROOT / "build/kernfit"))
    parser.add_argument("--clangd", default="clangd-22")
    arguments = parser.parse_args()

    print(
        "| File | kernfit: median, ms | 95th percentile | clangd: median | 95th percentile |\n"
        + "|---" * 5
        + "|"
    )
    all_ours: list[float] = []
    all_theirs: list[float] = []
    for file in (name.resolve() for name in arguments.files):
        with tempfile.TemporaryDirectory() as cache:
            ours = time_edits(
                Client([arguments.binary, "server"], file.parent, cache, {}), file, arguments.edits
            )
            theirs = []
            if shutil.which(arguments.clangd):
                command = [arguments.clangd, "--background-index=false", "--clang-tidy=false"]
                peer = Client(command, file.parent, cache, {"fallbackFlags": clangd_flags(file)})
                theirs = time_edits(peer, file, arguments.edits)
        print(f"| {file.name} | {summary(ours)} | {summary(theirs)} |", flush=True)
        all_ours += ours
        all_theirs += theirs
    print(f"| All | {summary(all_ours)} | {summary(all_theirs)} |")


if __name__ == "__main__":
    main()
