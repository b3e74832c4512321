#!/usr/bin/env python3
"""Times every kernfit command beside its peer, in one run, and prints Markdown tables.

    run.py [DIRECTORY...] [--most N] [--single N] [--binary FILE] [--only check,scale,...] [-- NVCC FLAGS]

With directories, `check` is timed on the files in them that nvcc compiles. Other inputs are generated, at the
usual size and at ten times that. Times are processor time, user and system, of all of a command's processes.
Memory is the peak of the largest. A peer or a GPU that this machine lacks is named in the table.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import inputs
from nvcc_runs import Nvcc, cuda_files, even_sample, split_flags
from timing import Command, Timed, run_timed, total, typical

ROOT = Path(__file__).resolve().parents[1]
SIX_TARGETS = [75, 80, 86, 89, 90, 120]
TO_PTX = ["-ptx", "-o", os.devnull]
CLANG_TIDY = ["clang-tidy-22", "--checks=-*,performance-type-promotion-in-math-fn"]
CLANG_CUDA = ["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudalib"]
# Without a version, Clang takes a launch to call a function that CUDA 9.2 replaced.
CLANG_CUDA += ["-Xclang", "-target-sdk-version=12.0"]


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def cost(run: Timed) -> list[str]:
    return [f"{run.cpu_seconds:.4f}", f"{run.peak_mib:.0f}"]


def compare(job: str, ours: Timed, peer_name: str = "", peer: Timed | None = None) -> None:
    figures = [*cost(peer), f"{peer.cpu_seconds / ours.cpu_seconds:.1f}x"] if peer else ["", "", ""]
    row(job, *cost(ours), peer_name, *figures)


def compare_with(job: str, ours: Timed, peer_name: str, peer: Command) -> None:
    if not shutil.which(peer[0]):
        return compare(job, ours, f"skipped: no {Path(peer[0]).name} here")
    run = typical(lambda: run_timed(peer, env={"POCL_KERNEL_CACHE": "0"}))
    if run.status != 0:
        return compare(job, ours, f"{peer_name} failed with status {run.status}")
    compare(job, ours, peer_name, run)


class Bench:
    """Each part prints its rows. `PARTS` lists them."""

    def __init__(self, options: argparse.Namespace, flags: list[str], scratch: Path) -> None:
        self.options = options
        self.flags = ["-arch=sm_80", *flags]
        self.scratch = scratch
        self.cache = scratch / "cache"

    def once(self, *arguments: str | Path, cwd: Path | None = None, cold: bool = False) -> Timed:
        if cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        result = run_timed([self.options.kernfit, *arguments], cwd, {"XDG_CACHE_HOME": str(self.cache)})
        if result.status not in (0, 1):
            sys.exit(result.err)
        return result

    def kernfit(self, *arguments: str | Path, cwd: Path | None = None, cold: bool = False) -> Timed:
        return typical(lambda: self.once(*arguments, cwd=cwd, cold=cold))

    def clang_tidy(self, job: str, ours: Timed, nvcc: Nvcc, files: list[Path]) -> None:
        if not shutil.which(CLANG_TIDY[0]):
            return compare(job, ours, f"skipped: no {CLANG_TIDY[0]} here")
        flags = [*CLANG_CUDA, *(flag for flag in self.flags if flag.startswith(("-D", "-I", "-std=")))]
        runs = [
            run_timed([*CLANG_TIDY, file, "--", *flags, *nvcc.include_dirs[file.parent]], nvcc.root)
            for file in files
        ]
        failed = sum(run.status != 0 for run in runs)
        compare(job, ours, "`clang-tidy`" + (f", with errors in {failed}" if failed else ""), total(runs))

    def check_project(self, name: str, root: Path) -> None:
        nvcc = Nvcc(root, self.flags)
        attempts = {file: nvcc.compile(file, TO_PTX) for file in cuda_files(root, self.options.most)}
        compiled = {file: run for file, run in attempts.items() if run.status == 0}
        if not compiled:
            sys.exit(f"nvcc compiled no file in {root}")
        name = f"{name}, {len(compiled)} files"
        arguments = [*map(str, compiled), "--", *self.flags]
        peer = total(list(compiled.values()))
        cold = self.kernfit("check", *arguments, cwd=root, cold=True)
        compare(f"`check`, empty cache: {name}", cold, "`nvcc -ptx`", peer)
        if not self.options.no_tidy:
            self.clang_tidy(f"`check`, empty cache: {name}", cold, nvcc, list(compiled))
        warm = self.kernfit("check", *arguments, cwd=root)
        compare(f"`check`, unchanged: {name}", warm, "`nvcc -ptx`", peer)
        diff = self.kernfit("check", "--diff", *arguments, cwd=root, cold=True)
        compare(f"`check --diff`, empty cache: {name}", diff, "`nvcc -ptx`", peer)
        for file in even_sample(list(compiled), self.options.single):
            self.check_file(root, file, compiled[file])

    def check_file(self, root: Path, file: Path, peer: Timed) -> None:
        def edited() -> Timed:
            """A new macro outdates the file's result as an edit would, and leaves the project as it is."""
            return self.once("check", file, "--", *self.flags, f"-DEDIT_{os.urandom(8).hex()}", cwd=root)

        name = f"{root.name}/{file.relative_to(root)}"
        cold = self.kernfit("check", file, "--", *self.flags, cwd=root, cold=True)
        compare(f"`check`, one file, empty cache: {name}", cold, "`nvcc -ptx`", peer)
        for _ in range(2):  # the third run precompiles the headers
            edited()
        compare(f"`check`, one file, just edited: {name}", typical(edited), "`nvcc -ptx`", peer)

    def check(self) -> None:
        for root in self.options.directories:
            self.check_project(root.resolve().name, root.resolve())
        for files in () if self.options.directories else (10, 100):
            self.check_project("generated", inputs.cuda_project(self.scratch / f"check{files}", files))

    def edit(self) -> None:
        """One file with the library headers in the cache, as in an editor: small, usual and large."""

        def afresh(root: Path, kernels: int, *options: str) -> Timed:
            source = inputs.cuda_project(root, 1, kernels) / "step0.cu"
            source.write_text(f"{source.read_text()}// {os.urandom(8).hex()}\n")
            return self.once("check", source, *options, "--", *self.flags)

        for kernels in (1, 50, 500):
            root = self.scratch / f"edit{kernels}"
            for _ in range(3):  # the third run precompiles the headers
                afresh(root, kernels)
            peer = typical(partial(Nvcc(root, self.flags).compile, root / "step0.cu", TO_PTX))
            for command in ("check", "check --fix"):
                ours = typical(partial(afresh, root, kernels, *command.split()[1:]))
                compare(
                    f"`{command}`, just edited: kernels in one file, {kernels}", ours, "`nvcc -ptx`", peer
                )

    def targets(self) -> None:
        root = inputs.cuda_project(self.scratch / "targets", 10)
        runs = [
            Nvcc(root, [f"-arch=sm_{target}"]).compile(file, TO_PTX)
            for target in SIX_TARGETS
            for file in cuda_files(root)
        ]
        flags = [f"-gencode=arch=compute_{target},code=sm_{target}" for target in SIX_TARGETS]
        ours = self.kernfit("check", root, "--", *flags, cold=True)
        compare("`check`, empty cache: 10 files, six targets", ours, "six `nvcc -ptx`", total(runs))

    def scale(self) -> None:
        for files in (500, 5000):
            root = inputs.cuda_project(self.scratch / f"scale{files}", files)
            compare(f"`check`, empty cache: generated, {files} files", self.kernfit("check", root, cold=True))
            compare(f"`check`, unchanged: generated, {files} files", self.kernfit("check", root))

    def opencl(self) -> None:
        builder = Path(self.options.kernfit).parent / "bench/opencl/opencl_build"
        for files in (10, 100):
            root = inputs.opencl_project(self.scratch / f"opencl{files}", files)
            ours = self.kernfit("check", root, cold=True)
            job = f"`check`, empty cache: {files} OpenCL kernels"
            compare_with(job, ours, "`clBuildProgram`", [builder, *root.iterdir()])

    def gpu(self) -> None:
        cards = ["RTX 4090", "A100", "H100", "T4", "V100", "L4", "A10", "RTX 3060", "RTX 5090", "GTX 1080"]
        for job, names in (("one card", cards[:1]), ("ten cards", cards)):
            ours = self.kernfit("gpu", *names)
            compare_with(f"`gpu`, {job}", ours, "`nvcc --list-gpu-code`", ["nvcc", "--list-gpu-code"])
        compare_with("`gpu`, this machine", self.kernfit("gpu"), "`nvidia-smi`", ["nvidia-smi"])

    def explain(self) -> None:
        for size, lines in (("1 kB", 12), ("15 MB", 200_000), ("150 MB", 2_000_000)):
            log = inputs.build_log(self.scratch / "build.log", lines)
            peer = ["grep", "-icE", "error|fatal|unsupported", str(log)]
            compare_with(f"`explain`, {size} log", self.kernfit("explain", log), "`grep -icE`", peer)

    def inspect(self) -> None:
        small = self.scratch / "launches.o"
        run_timed(["nvcc", "-arch=sm_90", "-c", ROOT / "bench/launches.cu", "-o", small])
        libraries = Path(shutil.which("nvcc") or "").resolve().parents[1] / "lib64"
        usual = [small, libraries / "libcurand.so"]
        for file in filter(Path.exists, self.options.binary or [*usual, libraries / "libcublasLt.so"]):
            name = f"{file.name}, {file.stat().st_size / 1e6:.2f} MB"
            listing = ["cuobjdump", "-lelf", "-lptx", str(file)]
            compare_with(
                f"`inspect` {name}", self.kernfit("inspect", file), "`cuobjdump -lelf -lptx`", listing
            )
            if file in usual:  # Disassembling the largest library takes cuobjdump many minutes.
                ours = self.kernfit("inspect", "--fp64", "--gpu", "sm_90", file)
                code = ["cuobjdump", "-sass", "-arch", "sm_90", str(file)]
                compare_with(f"`inspect --fp64` {name}", ours, "`cuobjdump -sass`", code)

    def texts(self) -> None:
        """The commands that only print. `cat` of the same text is the least that they could cost."""
        checks = [CLANG_TIDY[0], "--checks=*", "--list-checks"]
        compare_with("`rules`", self.kernfit("rules"), "`clang-tidy --list-checks`", checks)
        for command in ("rules all", "header", "completion bash"):
            ours = self.kernfit(*command.split())
            (self.scratch / "text").write_text(ours.out)
            compare_with(f"`{command}`", ours, "`cat`", ["cat", self.scratch / "text"])

    def run(self) -> None:
        """Comes last, as its launches have a table of their own: elapsed time, as the program sees it."""
        compare_with("`run -- true`", self.kernfit("run", "--", "true"), "`env true`", ["env", "true"])
        program = self.scratch / "launches"
        run_timed(["nvcc", "-O2", "-arch=native", ROOT / "bench/launches.cu", "-o", program])
        if run_timed([program, "1", "1000"]).status != 0:
            print("\nSkipped `run` beside compute-sanitizer: bench/launches.cu needs nvcc and an NVIDIA GPU.")
            return
        print("\n| Launches | Under | Tiny, ms | Large, ms | Peak MiB |\n|--:|---|--:|--:|--:|")
        for launches in (20_000, 200_000):
            self.launches(program, launches)

    def launches(self, program: Path, launches: int) -> None:
        wrappers = {"nothing": [], "`kernfit run`": [self.options.kernfit, "run", "--"]}
        runs: dict[str, list[Timed]] = {name: [] for name in wrappers}
        for _ in range(5):  # in turns, so that the card's changing clock rate falls on both alike
            for name, wrapper in wrappers.items():
                runs[name].append(run_timed([*wrapper, program, "3", str(launches)]))
        if shutil.which("compute-sanitizer"):
            runs["compute-sanitizer"] = [run_timed(["compute-sanitizer", program, "1", str(launches)])]
        else:
            row(str(launches), "skipped: no compute-sanitizer here", "", "", "")
        for name, timed in runs.items():
            cells = []
            for kind in ("tiny", "large"):
                time = milliseconds(timed, kind)
                cells.append(f"{time:.1f} ({time / milliseconds(runs['nothing'], kind):.2f}x)")
            row(str(launches), name, *cells, f"{total(timed).peak_mib:.0f}")


def milliseconds(runs: list[Timed], kind: str) -> float:
    """The median of what launches.cu printed, as in "tiny 59.80 large 18.30"."""
    for run in runs:
        if run.status != 0:
            sys.exit(f"bench/launches.cu failed:\n{run.out}{run.err}")
    return statistics.median(float(run.out.split(f"{kind} ")[1].split()[0]) for run in runs)


PARTS = ["check", "edit", "targets", "scale", "opencl", "gpu", "explain", "inspect", "texts", "run"]


def main() -> None:
    words, flags = split_flags(sys.argv[1:], default=())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directories", type=Path, nargs="*")
    parser.add_argument("--kernfit", type=os.path.abspath, default=str(ROOT / "build/kernfit"))
    parser.add_argument("--most", type=int, help="take an even sample of this many files from each directory")
    parser.add_argument("--single", type=int, default=0, help="also time this many files of each, one by one")
    parser.add_argument("--no-tidy", action="store_true", help="leave out clang-tidy, the slowest peer")
    parser.add_argument(
        "--binary", type=Path, action="append", help="for `inspect`, in place of the toolkit's"
    )
    parser.add_argument("--only", default=",".join(PARTS), help="some of: %(default)s")
    options = parser.parse_args(words)
    if unknown := set(options.only.split(",")) - set(PARTS):
        parser.error(f"--only: there is no part {min(unknown)}")
    if not shutil.which("nvcc"):
        sys.exit("The benchmarks need nvcc on the PATH.")
    row("Job", "CPU s", "Peak MiB", "Peer", "CPU s", "Peak MiB", "Peer / kernfit")
    print("|---|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, flags, Path(scratch))
        for part in PARTS:
            if part in options.only.split(","):
                getattr(bench, part)()


if __name__ == "__main__":
    main()
