#!/usr/bin/env bash
# The last step of action.yml. Its inputs come through the environment, so none of them is ever run as code.
set -euo pipefail

command=("$KERNFIT_PROGRAM" check --format github)
while read -r path; do [[ -z $path ]] || command+=("$path"); done <<<"$KERNFIT_PATHS"
while read -r gpu; do [[ -z $gpu ]] || command+=(--gpu "$gpu"); done <<<"$KERNFIT_GPUS"
read -ra more <<<"${KERNFIT_ARGS//$'\n'/ }"
exec "${command[@]}" "${more[@]}"
