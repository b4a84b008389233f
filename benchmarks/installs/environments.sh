#!/bin/bash
# Installs a wheel without the train extra in three environments under FOLDER: the oldest Python with the oldest
# release of each dependency, the newest of both, and tflite-runtime in place of LiteRT.
# Needs uv, which has to find Python 3.10, 3.11 and 3.13.
set -euo pipefail
[ $# = 2 ] || { echo "usage: environments.sh WHEEL FOLDER" >&2; exit 2; }
wheel=$(realpath "$1") folder=$(realpath -m "$2")
checkout=$(cd "$(dirname "$0")/../.." && pwd)

enter() {
    export VIRTUAL_ENV=$folder/$1
    uv venv --quiet --clear --python "$2" "$VIRTUAL_ENV"
}

enter oldest 3.10
uv pip install --quiet --only-binary :all: --resolution lowest-direct --requirements "$checkout/pyproject.toml"
uv pip install --quiet "${wheel}[test]"

enter newest 3.13
uv pip install --quiet "${wheel}[test]"

enter tflite 3.11
uv pip install --quiet "$wheel" tflite-runtime==2.14.0 'numpy<2'
uv pip uninstall --quiet ai-edge-litert
