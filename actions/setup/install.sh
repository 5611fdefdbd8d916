#!/usr/bin/env bash
# Installs the toolkit for this job, and leaves it at $RUNNER_TEMP/school-bin/school. A second call costs nothing.
# Arguments: `sandbox` also gets bubblewrap ready, and `mail` adds the AgentMail client.
set -euo pipefail
toolkit=$(cd "$(dirname "$0")/../.." && pwd)
wanted=" $* "
bin=${RUNNER_TEMP:-}/school-bin
lock=$toolkit/requirements/run.txt
[[ $wanted != *" mail "* ]] || lock=$toolkit/requirements/mail.txt

as_root() { if [[ $(id -u) == 0 ]]; then "$@"; else sudo -n "$@"; fi; }

# Only a machine that is thrown away after the job is changed. Elsewhere the sandbox's self-test names the remedy.
allow_namespaces() {
  local restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
  [[ ${ACT:-} != true && (${RUNNER_ENVIRONMENT:-} == github-hosted || ${SCHOOL_DISPOSABLE_RUNNER:-} == true) ]] || return 0
  [[ ! -e $restriction || $(<"$restriction") == 0 ]] || as_root sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
}

# Unpacks the distribution's package beside `school`, which needs no root and installs nothing.
fetch_bubblewrap() {
  local folder=$RUNNER_TEMP/school-bubblewrap
  local own_lists=(-o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder")
  ! command -v bwrap "$bin/bwrap" >/dev/null || return 0
  mkdir -p "$bin" "$folder/lists/partial" && cd "$folder" || return
  apt-get download -qq bubblewrap || # an image's package lists are often stale
    { apt-get "${own_lists[@]}" update -qq && apt-get "${own_lists[@]}" download -qq bubblewrap; } || return
  dpkg-deb -x bubblewrap_*.deb . && mv usr/bin/bwrap "$bin/"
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
  # The config may name another sandbox, so it is the next step that fails, and tells whoever asked.
  { allow_namespaces && fetch_bubblewrap; } || echo "::warning title=school::bubblewrap could not be set up on this runner." &
  if command -v nix >/dev/null; then
    echo "has-nix=true" >>"$GITHUB_OUTPUT"
  elif { git cat-file -e HEAD:flake.nix && git grep -q verifyShell HEAD -- '*.nix'; } 2>/dev/null; then
    echo "lacks-nix=true" >>"$GITHUB_OUTPUT"
  fi
fi

python=$(find_python)
cache=${SCHOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/school}
# A runner that is reused keeps its own environments, other repositories' among them, so it is left out of Actions' cache.
if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted || ${SCHOOL_DISPOSABLE_RUNNER:-} == true ]]; then
  echo "environments=$cache/environments" >>"$GITHUB_OUTPUT"
fi
cache=$cache/toolkit
venv=$cache/$(cat "$lock" "$toolkit/requirements/uv.txt" - <<<"$python" | sha256sum | cut -c1-16)
mkdir -p "$cache" "$bin"
(
  flock 9 # the runners of one machine share the cache
  [[ -e $venv/.complete && -x $venv/bin/python ]] || install_libraries
) 9>"$venv.lock"

# shellcheck disable=SC2016 # $PATH is the later step's
printf '#!/usr/bin/env bash\nPATH=$PATH:%q exec %q -I %q "$@"\n' \
  "$bin" "$venv/bin/python" "$toolkit/actions/setup/launch.py" >"$bin/school"
chmod +x "$bin/school"
wait
