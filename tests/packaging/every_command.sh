#!/usr/bin/env bash
# Runs every command of the kernfit installed under the prefix $1, with nothing else on the PATH and an empty
# cache. Prints the name of each command that gave the right answer.
set -euo pipefail
program=$1/bin/kernfit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect STATUS TEXT COMMAND ARGUMENT...
expect() {
  local status=0 output
  output=$(env -i HOME="$scratch" "$program" "${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    printf 'kernfit %s: expected status %s and "%s", but got %s and:\n%s\n' "${*:3}" "$1" "$2" $status "$output" >&2
    exit 1
  fi
  echo "$3"
}

printf '#include <stddef.h>\n__global__ void k(float* x, size_t i) { x[i] = x[i] * 0.7; }\n' >k.cu
echo '__kernel void k(__global float* x) { *x = sqrt(*x) * 0.7f; }' >k.cl
echo "nvcc fatal   : Unsupported gpu architecture 'compute_35'" >build.log

expect 1 accidental-double check k.cu --toolkit 12.4 -- -arch=sm_80
expect 0 '"full": 1' check k.cl --format json
expect 0 Done port k.cu --gpu H100 --toolkit 13.0 -- -arch=sm_90
expect 0 'Language Server Protocol' server --help
expect 0 sm_89 gpu 'RTX 4090'
expect 0 '"binaries"' inspect "$program" --format json
expect 1 target-removed explain build.log
expect 0 started run -- /bin/echo started
expect 0 '## Why' rules accidental-double
expect 0 ff_sincos header
expect 0 complete completion bash
