#!/bin/bash
# Installs a wheel in four environments under FOLDER: the oldest Python with the oldest release of each dependency,
# the same with the train extra, the newest of both, and tflite-runtime in place of LiteRT.
# Needs uv, which has to find Python 3.10, 3.11 and 3.13.
set -euo pipefail
[ $# = 2 ] || { echo "usage: environments.sh WHEEL FOLDER" >&2; exit 2; }
wheel=$(realpath "$1") folder=$(realpath -m "$2")
checkout=$(cd "$(dirname "$0")/../.." && pwd)

enter() {
    export VIRTUAL_ENV=$folder/$1
    uv venv --quiet --clear --python "$2" "$VIRTUAL_ENV"
}

oldest=(--quiet --only-binary :all: --resolution lowest-direct --requirements "$checkout/pyproject.toml")

enter oldest 3.10
uv pip install "${oldest[@]}"
uv pip install --quiet "${wheel}[test]"

enter oldest-train 3.10
uv pip install "${oldest[@]}" --extra train
uv pip install --quiet "$wheel"

enter newest 3.13
uv pip install --quiet "${wheel}[test]"

enter tflite 3.11
uv pip install --quiet "$wheel" tflite-runtime==2.14.0 'numpy<2'
uv pip uninstall --quiet ai-edge-litert
