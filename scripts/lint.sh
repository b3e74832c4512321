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

# Several checks walk all of a precompiled header. Without the libraries' function bodies, that takes half as long.
# A function that only a generic lambda calls then seems unused; the build itself reports the real ones.
mkdir -p build/lint
sed -E 's#/CMakeFiles/([a-z]+_headers)\.dir/cmake_pch\.hxx\.pch#/lint/\1.pch#' build/compile_commands.json \
  >build/lint/compile_commands.json
for name in common_headers clang_headers test_headers; do
  command=$(ninja -C build -t commands "CMakeFiles/$name.dir/cmake_pch.hxx.pch" | tail -n 1)
  (cd build && eval "${command/-fpch-instantiate-templates/-Xclang -skip-function-bodies} -w -MF /dev/null -o lint/$name.pch")
done
code cpp | xargs -r -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet --extra-arg="-I$PWD/src" \
  --extra-arg=-Wno-unused-function
if ((${#python[@]})); then
  $python_tools/ruff format --check "${python[@]}"
  $python_tools/ruff check "${python[@]}"
  $python_tools/mypy --strict "${python[@]}"
fi
