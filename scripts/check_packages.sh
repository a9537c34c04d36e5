#!/usr/bin/env bash
# Installs Sonorant outside the checkout in each way that a user may, and runs the demo from there.
# Usage: check_packages.sh OLDEST_PYTHON NEWEST_PYTHON
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$root" source

demo() {
    "$1/bin/sonorant" run alphadigits --out "$2" --set systems="$3" "${@:4}"
    test -s "$2/report.html"
}

"$1" -m venv old
old/bin/pip install --quiet build
old/bin/python -m build --outdir dist source > /dev/null
old/bin/pip install --quiet dist/*.tar.gz "$root/examples/sonorant_gammatone"
demo old from-sdist tri --set features=gammatone
old/bin/pip install --quiet --force-reinstall --no-deps "git+file://$work/source"
demo old from-git mono

"$2" -m venv new
# No dependency may need a compiler, even on the newest Python.
new/bin/pip install --quiet --only-binary :all: dist/*.whl
test -e new/lib/*/site-packages/sonorant/py.typed
# Root can write anywhere, so a file stands where each of the compiler's caches would go.
for folder in $(find new/lib/*/site-packages/sonorant* -name __pycache__); do
    rm -r "$folder" && touch "$folder"
done
chmod -R a-w new
touch no-home
export HOME=$work/no-home XDG_CACHE_HOME=$work/no-home

# hmmlearn has no wheel there, so asking for the baseline says what to install.
new/bin/python -c 'import importlib.util as u; assert not u.find_spec("hmmlearn")'
if new/bin/sonorant run alphadigits --out baseline --set systems=hmmlearn 2> refusal.log; then
    echo "The baseline ran without hmmlearn." >&2
    exit 1
fi
grep -q 'pip install hmmlearn' refusal.log
demo new from-wheel tri+svm

# The wheel holds the English model, so one command aligns a recording.
mkdir interview
cp source/recipes/demo/speech/AD-1.p1.opus source/recipes/demo/trans/AD-1.p1.txt interview
new/bin/sonorant align english interview --out aligned
grep -q phones aligned/AD-1.p1.TextGrid
