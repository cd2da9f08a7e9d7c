#!/usr/bin/env bash
# Install from a wheel and from git, each into a new venv without torch, and use it in an empty folder.
set -euo pipefail
ROOT="$(cd "$(dirname "$0")/../.." && pwd)"
DIR="$(mktemp -d)"
echo "Working in $DIR, which is kept if the check fails."
"$ROOT/.venv/bin/python" -m build --outdir "$DIR/dist" "$ROOT" >/dev/null

for source in "$DIR"/dist/*.whl "git+file://$ROOT"; do
    place="$(mktemp -d -p "$DIR" "à b.XXXX")"
    "$ROOT/.venv/bin/python" -m venv "$place/venv"
    "$place/venv/bin/pip" install --quiet "$source"
    efeflow="$place/venv/bin/efeflow"
    mkdir "$place/study"
    cd "$place/study"
    "$efeflow" init
    "$efeflow" run --configfile config.yaml "$ROOT/config/smoke.yaml" --quiet rules
    test -s results/report.html
    "$efeflow" verify
    if "$efeflow" run aide 2>aide.txt; then
        echo "aide ran without torch" >&2
        exit 1
    fi
    grep -F '[aide]' aide.txt
done
cd "$ROOT"
rm -rf "$DIR"
echo "Both installations work."
