#!/usr/bin/env bash
# Installs the Debian packages that building, testing and linting need, if any is missing.
# `--build` installs only those that compiling the program needs, and `--list-build` prints them.
set -euo pipefail

build_packages=(
  cmake ninja-build g++ clang-22 lld-22 bolt-22 llvm-22-dev libclang-22-dev
  libcli11-dev libtomlplusplus-dev libpugixml-dev libre2-dev
  libarchive-dev libzstd-dev liblz4-dev liblzma-dev libbz2-dev zlib1g-dev nettle-dev libacl1-dev
)
packages=(
  "${build_packages[@]}" clang-format-22 clang-tidy-22 libclang-rt-22-dev
  libgtest-dev libgmock-dev libmpfr-dev pocl-opencl-icd ocl-icd-opencl-dev opencl-clhpp-headers
  make git patch python3 python3-venv python3-jsonschema fish zsh neovim dpkg-dev file time
)

if [[ ${1:-} == --list-build ]]; then
  echo "${build_packages[*]}"
  exit 0
fi

[[ ${1:-} != --build ]] || packages=("${build_packages[@]}")

if ! command -v dpkg-query >/dev/null; then
  echo "This is not a Debian system. Install the equivalents of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
  command -v sudo >/dev/null || { echo "As root, run: apt-get install ${missing[*]}" >&2 && exit 1; }
fi
"${as_root[@]}" apt-get update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
