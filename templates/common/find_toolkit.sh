fail() {
  printf 'build.sh: %s\n' "$@" >&2
  exit 1
}

# Usage: refuse_path REGEX PATH. A build that trips over a character may write outside the project.
refuse_path() {
  [[ ! $2 =~ $1 ]] || fail "the path $2 holds '${BASH_REMATCH[0]}', which the build cannot handle." \
    "Rename that folder, or move it to a plainer path."
}

# Sets `toolkit`, unless it is set. The one that is active in this shell wins over one in a standard place.
find_toolkit() {
  local candidate tool
  for candidate in "${BASE_LIBS_PATH:-}" "${ASCEND_HOME_PATH:-}" "${ASCEND_TOOLKIT_HOME:-}" "${ASCEND_AICPU_PATH:-}" \
    "${ASCEND_OPP_PATH:+$(dirname -- "$ASCEND_OPP_PATH")}"; do
    toolkit=${toolkit:-$candidate}
  done
  for candidate in {"${HOME:-}",/usr/local}/Ascend/cann {"${HOME:-}",/usr/local}/Ascend/ascend-toolkit/latest; do
    if [[ -z $toolkit && -d $candidate ]]; then toolkit=$candidate; fi
  done
  [[ -n $toolkit ]] || fail "no CANN toolkit was found; the package needs its headers, libraries and compiler." \
    "Source its set_env.sh, or set ASCEND_HOME_PATH. To run the kernels on this machine, msopgen test needs no toolkit."
  [[ -d $toolkit ]] || fail "there is no CANN toolkit at $toolkit." "Source its set_env.sh, or set ASCEND_HOME_PATH."
  for tool in cmake python3; do
    command -v "$tool" > /dev/null || fail "$tool was not found. The build needs CMake, make, g++ and Python 3.7+."
  done
  echo "Building with the CANN toolkit at $toolkit"
}
