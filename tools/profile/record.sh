#!/usr/bin/env bash
# Records the profile by which cmake/Layout.cmake lays out the program. It holds only the names of the
# program's own functions, and how often each of their branches was taken.
#
#   record.sh BUILD_FOLDER DIRECTORY...
#
# The directories should hold varied CUDA projects, and take `check` some tens of seconds.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
shift
bolt=$(sed -n 's/^KERNFIT_BOLT:FILEPATH=//p' "$build/CMakeCache.txt")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# One more process writes the counters of all workers. It holds the pipe open until it has done so.
"$bolt" "$build/kernfit-plain" -o "$scratch/kernfit" --instrument --instrumentation-file="$scratch/counts" \
  --instrumentation-sleep-time=2 --instrumentation-no-counters-clear --instrumentation-wait-forks >/dev/null
check() {
  XDG_CACHE_HOME=$scratch/cache "$scratch/kernfit" check --exit-zero "$@" | grep '^Checked'
  mv "$scratch/counts" "$(mktemp "$scratch/counts.XXXXXX")"
}

check --no-cache "$here/../../examples" "$@"
# The third run of one file precompiles its headers, and the fourth loads them.
for run in 1 2 3 4; do
  printf '#include <iostream>\n#include <vector>\nint main() { std::cout << std::vector<int>(%d)[0]; }\n' "$run" \
    >"$scratch/edited.cu"
  check "$scratch/edited.cu"
done

# Counts of two digits are as good, and pack better.
"$(dirname "$bolt")/merge-fdata" "$scratch"/counts.* |
  awk '{ $8 = sprintf("%.0f", sprintf("%.1e", $8)); print }' | LC_ALL=C sort >"$scratch/profile.fdata"
XZ_OPT=-9e tar -cJf "$here/$(uname -m).tar.xz" -C "$scratch" --mtime=@0 --owner=0 --group=0 --numeric-owner profile.fdata
