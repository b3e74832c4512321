#!/usr/bin/env bash
# Lints the project's code; any warning fails. `--format` rewrites the layout instead.
# Other arguments limit the run to those files or folders.
set -euo pipefail
cd "$(dirname "$0")/.."

rewrite=false
if [[ ${1:-} == --format ]]; then rewrite=true && shift; fi
scope=("$@")

# Fixtures, examples and fuzz corpora are input for kernfit: their layout and their mistakes are the point.
code() {
  git ls-files --cached --others --exclude-standard -- "${scope[@]}" | grep -E "\.($1)$" |
    grep -vE '^examples/|/(fixtures|corpus)/' || true
}

python_tools=build/lint-venv/bin
mapfile -t python < <(code py)
if ((${#python[@]})) && [[ ! -x $python_tools/mypy ]]; then
  python3 -m venv build/lint-venv
  $python_tools/pip install --quiet 'ruff==0.14.*' 'mypy==1.18.*'
fi

if $rewrite; then
  code 'cpp|h|cu' | xargs -r clang-format-22 -i
  ((${#python[@]} == 0)) || $python_tools/ruff format --quiet "${python[@]}"
  exit
fi

code 'cpp|h|cu' | xargs -r clang-format-22 --dry-run -Werror

cmake --build build --target project_scope
code cpp | xargs -r -n 1 -P "$(nproc)" clang-tidy-22 --load build/tools/lint/libproject_scope.so -p build --quiet \
  --extra-arg="-I$PWD/src"
if ((${#python[@]})); then
  $python_tools/ruff format --check "${python[@]}"
  $python_tools/ruff check "${python[@]}"
  $python_tools/mypy --strict "${python[@]}"
fi
