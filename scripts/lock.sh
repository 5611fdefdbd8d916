#!/bin/sh
# Writes requirements/*.txt from pyproject.toml. They hold hashes and no address, so they work with any index.
# Versions that are already locked stay; pass --upgrade to move them.
set -eu
cd "$(dirname "$0")/.."
uv=.venv/bin/uv

lock() {
  file=requirements/$1.txt
  shift
  "$uv" pip compile --quiet --no-config --universal --python-version 3.11 --generate-hashes --no-header --no-annotate \
    --output-file "$file" "$@"
}

lock dev pyproject.toml --extra dev "$@"
lock run pyproject.toml --constraints requirements/dev.txt --no-emit-package uv
lock mail pyproject.toml --extra mail --constraints requirements/dev.txt --no-emit-package uv
echo uv | lock uv - --constraints requirements/dev.txt
