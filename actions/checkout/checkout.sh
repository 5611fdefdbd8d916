#!/usr/bin/env bash
# Checks out the default branch into the job's workspace. actions/checkout will not do: to remove its token it walks the
# submodules, and fails on a gitlink that .gitmodules lacks. It also fails the job for one submodule that it cannot read.
set -euo pipefail
export GIT_TERMINAL_PROMPT=0 GIT_LFS_SKIP_SMUDGE=1 GIT_LITERAL_PATHSPECS=1
host=${GITHUB_SERVER_URL#*://}

# Runs git with a token that is sent to this server alone, and is in no file and on no command line.
git_as() {
  local header
  header="Authorization: Basic $(printf 'x-access-token:%s' "$1" | base64 -w0)"
  GIT_CONFIG_COUNT=4 \
    GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" GIT_CONFIG_VALUE_0=$header \
    GIT_CONFIG_KEY_1="url.$GITHUB_SERVER_URL/.insteadOf" GIT_CONFIG_VALUE_1="git@${host%:*}:" \
    GIT_CONFIG_KEY_2="url.$GITHUB_SERVER_URL/.insteadOf" GIT_CONFIG_VALUE_2="ssh://git@${host%:*}/" \
    GIT_CONFIG_KEY_3=core.hooksPath GIT_CONFIG_VALUE_3=/dev/null \
    git "${@:2}"
}

check_out() {
  local fetch=(fetch --quiet --no-tags --no-recurse-submodules origin HEAD) pause
  [[ $DEPTH == 0 ]] || fetch+=("--depth=$DEPTH")
  find . -mindepth 1 -delete # a runner that is reused keeps the last job's files, private submodules included
  git -c init.defaultBranch=main init --quiet
  git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
  for pause in 0 2 8; do
    sleep "$pause"
    if git_as "$TOKEN" "${fetch[@]}"; then
      git_as "$TOKEN" checkout --quiet --detach FETCH_HEAD
      return
    fi
  done
  echo "::error title=school::The repository could not be fetched. The job needs the permission contents: read."
  return 1
}

# A private one comes with its history: no later step has the token, and a change may name another of its commits.
check_out_submodules() {
  local update=(submodule --quiet update --init) entry
  [[ -n $SUBMODULE_TOKEN ]] || update+=(--depth=1)
  [[ $SUBMODULES != recursive ]] || update+=(--recursive)
  while IFS= read -r -d '' entry; do
    git_as "${SUBMODULE_TOKEN:-$TOKEN}" "${update[@]}" -- "${entry#*$'\n'}" </dev/null ||
      echo "::warning title=school::A submodule stays empty. If it is private, set the secret SCHOOL_SUBMODULE_TOKEN."
  done < <(git config --null --file .gitmodules --get-regexp '^submodule\..*\.path$')
}

# Under act, files that are already here are the user's own.
cd "$GITHUB_WORKSPACE"
[[ ${ACT:-} == true && -n $(ls -A) ]] && exit 0
check_out
if [[ -f .gitmodules && $SUBMODULES =~ ^(true|recursive)$ ]]; then
  check_out_submodules
fi
