#!/usr/bin/env bash
# Installs the project as users do, and checks the suite shipped inside from an empty folder.
set -euo pipefail

python=$("${1:-python3}" -c 'import sys; print(sys.executable)')
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/empty"

"$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$project"
runs=$(($(find "$project/sessions/pig-dice-game" -name '*.screen' | wc -l) * 3))
cases=$(find "$project/sessions" -name '*.screen' | wc -l)
harness=$scratch/venv/bin/eml-harness
"$python" -m venv --without-pip "$scratch/venv"
pip=("$python" -m pip --python "$scratch/venv" --quiet)
cd "$scratch/empty"

for source in "$scratch"/*.whl "git+file://$project"; do
    echo "== $source"
    "${pip[@]}" install "$source"
    test "$("$harness" list --shipped | grep -c 'typed line')" = "$cases"
    "$harness" check --shipped pig-dice-game --html "$scratch/report.html" 2>&1 | tee "$scratch/output"
    grep -q "^PASS $runs runs: $runs equal; .* tallies verified" "$scratch/output"
    "$harness" check && exit 1 || test $? = 2 # Outside a suite, nothing passes.
    "${pip[@]}" uninstall --yes eml-conformance
done
