#!/bin/bash
# Has pip resolve a wheel for JetPack 6 (aarch64, glibc 2.35, Python 3.10) with the install script's numpy rule.
set -euo pipefail
wheel=${1:?usage: jetpack.sh WHEEL}
platforms=(--platform manylinux2014_aarch64)
for minor in {17..35}; do platforms+=(--platform "manylinux_2_${minor}_aarch64"); done
python3.10 -m pip install --dry-run --ignore-installed --target unused --only-binary :all: "${platforms[@]}" \
    "${wheel}[gpiod]" 'numpy>=1.24,<2' | tail -n 1
