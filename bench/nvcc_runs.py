"""Compiles the CUDA files of any directory to PTX, finding include folders as it goes."""

import os
import re
from pathlib import Path

from timing import Timed, run_timed


def split_flags(words: list[str], default: tuple[str, ...] = ("-arch=sm_80",)) -> tuple[list[str], list[str]]:
    """A script's own arguments, and the nvcc flags after `--`."""
    if "--" not in words:
        return words, list(default)
    return words[: words.index("--")], words[words.index("--") + 1 :]


def even_sample(files: list[Path], most: int) -> list[Path]:
    return files if most >= len(files) else [files[i * len(files) // most] for i in range(most)]


def cuda_files(root: Path, most: int | None = None) -> list[Path]:
    """The .cu files below root, or an even sample of them."""
    files = (
        sorted(path for path in root.rglob("*.cu") if "CMakeFiles" not in path.parts)
        if root.is_dir()
        else [root]
    )
    return files if most is None else even_sample(files, most)


class Nvcc:
    """Remembers the include folders that one file needed, for the files beside it."""

    def __init__(self, root: Path, flags: list[str]) -> None:
        self.root = root
        self.flags = flags
        self.include_dirs: dict[Path, list[str]] = {}

    def compile(self, source: Path, arguments: list[str]) -> Timed:
        """The last attempt, so that the search for headers is not counted as compiling."""
        dirs = self.include_dirs.setdefault(source.parent, [])
        while True:
            result = run_timed(["nvcc", *self.flags, *dirs, *arguments, str(source)], cwd=self.root)
            missing = re.search(r"fatal error: (\S+): No such file", result.err)
            found = self._folder_of(missing[1], source) if missing else None
            if found is None or found in dirs:
                return result
            dirs.append(found)

    def _folder_of(self, header: str, source: Path) -> str | None:
        matches = [
            str(path) for path in self.root.rglob(Path(header).name) if str(path).endswith("/" + header)
        ]
        nearest = max(matches, key=lambda path: len(os.path.commonpath([path, source])), default=None)
        return None if nearest is None else "-I" + nearest.removesuffix("/" + header)
