#!/bin/sh
# Makes .venv from the locked requirements, with the checkout on its path. It needs only Python 3.11 or newer.
set -eu
cd "$(dirname "$0")/.."
exactly="--quiet --require-hashes --only-binary :all: --no-deps"

if ! [ -x .venv/bin/python ]; then
  for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11} ""; do
    [ -n "$python" ] || { echo "Python 3.11 or newer is needed. Install it, or set PYTHON." >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  echo "==> Making .venv with $python" >&2
  "$python" -m venv --clear --without-pip .venv
fi

# shellcheck disable=SC2086 # $exactly is a list of words
if ! [ -x .venv/bin/uv ]; then
  echo "==> Installing uv into .venv" >&2
  # Debian and Ubuntu ship Python without ensurepip, and often with pip.
  if .venv/bin/python -m ensurepip >/dev/null 2>&1; then
    .venv/bin/python -m pip --disable-pip-version-check install $exactly -r requirements/uv.txt
  elif ! python3 -m pip --python .venv/bin/python install $exactly -r requirements/uv.txt; then
    echo "This Python has neither ensurepip nor a recent pip. Install one (apt-get install python3-venv)." >&2
    exit 1
  fi
fi

echo "==> Installing requirements/dev.txt into .venv" >&2
# shellcheck disable=SC2086
.venv/bin/uv pip install --no-config --python .venv --compile-bytecode $exactly -r requirements/dev.txt ||
  .venv/bin/python -m pip install $exactly -r requirements/dev.txt # a mirror may be configured for pip alone

# What an editable install would do, without fetching a build backend.
pwd >"$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/school_actions.pth"
cat >.venv/bin/school <<'LAUNCHER'
#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/python" -P -c 'import sys, school_actions.cli.main as m; sys.exit(m.main())' "$@"
LAUNCHER
chmod +x .venv/bin/school
touch .venv/.installed
