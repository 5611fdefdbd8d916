#!/usr/bin/env bash
# Installs the toolkit for this job, and leaves it at $RUNNER_TEMP/school-bin/school. A second call costs nothing.
# Arguments: `sandbox` also gets bubblewrap ready, and `mail` adds the AgentMail client.
set -euo pipefail
toolkit=$(cd "$(dirname "$0")/../.." && pwd)
wanted=" $* "
lock=$toolkit/requirements/run.txt
[[ $wanted != *" mail "* ]] || lock=$toolkit/requirements/mail.txt

as_root() { if [[ $(id -u) == 0 ]]; then "$@"; else sudo -n "$@"; fi; }

# Only a machine that is thrown away after the job is changed. Elsewhere the sandbox's self-test names the remedy.
prepare_sandbox() {
  local restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
  local install=(apt-get install -qq --no-install-recommends bubblewrap)
  if [[ ${ACT:-} == true ]]; then
    [[ -e /.dockerenv ]] || return 0
  elif [[ ${RUNNER_ENVIRONMENT:-} != github-hosted ]]; then
    return 0
  elif [[ -e $restriction && $(<"$restriction") != 0 ]]; then
    as_root sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
  fi
  if ! command -v bwrap; then
    as_root "${install[@]}" || { as_root apt-get update -qq && as_root "${install[@]}"; }
  fi >/dev/null
}

find_python() {
  local name probe='import sys; print(sys.executable) if sys.version_info >= (3, 11) else sys.exit(1)'
  for name in python3 python3.14 python3.13 python3.12 python3.11; do
    "$name" -ISc "$probe" 2>/dev/null && return
  done
  echo "::error title=school::Python 3.11 or newer is needed. Install it, or put actions/setup-python first." >&2
  return 1
}

# Always with -I, and away from the checkout, whose files must not stand in for a library or a setting.
install_libraries() {
  local exactly=(--quiet --require-hashes --only-binary :all: --no-deps)
  local pip=("$python" -I -m pip --disable-pip-version-check --python "$venv/bin/python")
  echo "Installing the school's libraries into $venv"
  cd "$toolkit/requirements"
  "$python" -I -m venv --clear --without-pip "$venv"
  if ! "${pip[@]}" install "${exactly[@]}" -r uv.txt; then
    "$venv/bin/python" -I -m ensurepip >/dev/null
    pip=("$venv/bin/python" -I -m pip --disable-pip-version-check)
    "${pip[@]}" install "${exactly[@]}" -r uv.txt
  fi
  # uv is several times faster, but a runner may have its mirror configured for pip alone.
  "$venv/bin/uv" pip install --no-config --no-cache --python "$venv" "${exactly[@]}" -r "$lock" ||
    "${pip[@]}" install "${exactly[@]}" -r "$lock"
  touch "$venv/.complete"
}

if [[ $wanted == *" sandbox "* ]]; then
  prepare_sandbox || echo "::warning title=school::bubblewrap could not be set up on this runner." &
  if command -v nix >/dev/null; then
    echo "has-nix=true" >>"$GITHUB_OUTPUT"
  elif { git cat-file -e HEAD:flake.nix && git grep -q verifyShell HEAD -- '*.nix'; } 2>/dev/null; then
    echo "lacks-nix=true" >>"$GITHUB_OUTPUT"
  fi
fi

python=$(find_python)
cache=${SCHOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/school}/toolkit
venv=$cache/$(cat "$lock" "$toolkit/requirements/uv.txt" - <<<"$python" | sha256sum | cut -c1-16)
mkdir -p "$cache" "$RUNNER_TEMP/school-bin"
(
  flock 9 # the runners of one machine share the cache
  [[ -e $venv/.complete && -x $venv/bin/python ]] || install_libraries
) 9>"$venv.lock"

printf '#!/usr/bin/env bash\nexec %q -I %q "$@"\n' "$venv/bin/python" "$toolkit/actions/setup/launch.py" \
  >"$RUNNER_TEMP/school-bin/school"
chmod +x "$RUNNER_TEMP/school-bin/school"
wait
