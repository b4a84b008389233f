#!/bin/bash
# Installs a wheel or a git URL with pip in a new folder, and does the main job there on the simulated loom.
set -euo pipefail
source=${1:?usage: main_job.sh file:///PATH.whl|git+file://localhost/PATH}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
python3 -m venv venv
PATH=$folder/venv/bin:$PATH

pip install --quiet "fabric-inspector @ $source"
for name in pi-loom jetson-frame replay simulator; do edge-inspector example $name >$name.yaml; done
printf '\nconsole: {port: 0}\n' >>simulator.yaml
edge-inspector record --config simulator.yaml --out good --frames 24
(model-tools train good --out twill.bundle 2>&1 || true) | grep 'needs the train extra'

pip install --quiet "fabric-inspector[train] @ $source"
model-tools train good --out twill.bundle --effort 0.3
edge-inspector inspect twill.bundle good --out results
edge-inspector run --config simulator.yaml --bundle twill.bundle --metres 3 2>log &
until address=$(grep -o 'http://127.*' log); do kill -0 $! && sleep 1; done
for path in '' static/main.js api/status api/rolls/1/report.html metrics; do curl -sSf "$address$path" >/dev/null; done
wait $!
edge-inspector report --config simulator.yaml --out roll.html --out roll.csv --out roll.json
grep -q data:image/jpeg roll.html
echo "The main job works from $source"
