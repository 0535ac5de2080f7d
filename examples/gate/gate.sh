#!/bin/sh
# Fails if the kernels would break host code written for kernels.json.
# `gate.sh accept` records the kernels as they are now: commit that with the host's changes.
set -eu
cd "$(dirname "$0")"

if [ "${1-}" = accept ]; then
    exec kargs inspect kernels --format json -o kernels.json
fi
exec kargs diff kernels.json kernels "$@"
