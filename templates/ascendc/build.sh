#!/usr/bin/env bash
# Builds the installable package in build_out/, with the settings in CMakePresets.json.
# Usage: ./build.sh [clean | -DNAME=VALUE...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

fail() {
  printf 'build.sh: %s\n' "$@" >&2
  exit 1
}

case "${1:-}" in
  clean) rm -rf build_out; exit ;;
  "" | -D*) ;;
  *) fail "usage: ./build.sh [clean | -DNAME=VALUE...]" ;;
esac

# The toolkit that is active in this shell wins over one in a standard place.
toolkit="${BASE_LIBS_PATH:-${ASCEND_HOME_PATH:-${ASCEND_AICPU_PATH:-}}}"
for folder in "${HOME:-}/Ascend/cann" /usr/local/Ascend/cann \
              "${HOME:-}/Ascend/ascend-toolkit/latest" /usr/local/Ascend/ascend-toolkit/latest; do
  if [[ -z "$toolkit" && -d "$folder" ]]; then toolkit="$folder"; fi
done
[[ -n "$toolkit" ]] || fail "no CANN toolkit was found." "Source its set_env.sh, or set ASCEND_HOME_PATH."
[[ -d "$toolkit" ]] || fail "there is no CANN toolkit at $toolkit." "Source its set_env.sh, or set ASCEND_HOME_PATH."
command -v cmake > /dev/null || fail "cmake was not found. Install CMake 3.16 or newer."
export ASCEND_HOME_PATH="$toolkit"

# CMake reads presets itself from 3.19 on.
preset_options() {
  python3 - << 'PYTHON'
import json, os, re

with open("CMakePresets.json", encoding="utf-8-sig") as file:
    preset = next(item for item in json.load(file)["configurePresets"] if item["name"] == "default")
for name, variable in preset["cacheVariables"].items():
    value = str(variable["value"] if isinstance(variable, dict) else variable).replace("${sourceDir}", os.getcwd())
    print("-D%s=%s" % (name, re.sub(r"\$env\{(\w+)\}", lambda match: os.environ.get(match.group(1), ""), value)))
PYTHON
}
if [[ "$(cmake --help)" == *--preset* ]]; then
  options=(--preset default)
else
  listed="$(preset_options)"
  mapfile -t options <<< "$listed"
fi

# The toolkit generates code and copies the kernels only once per build folder, so an old one would be stale.
rm -rf build_out
if ! cmake -S . -B build_out "${options[@]}" "$@"; then
  if grep -qs '^ASC_DIR:.*NOTFOUND' build_out/CMakeCache.txt; then
    fail "the toolkit at $toolkit has no ASC CMake package, which this project is built with." \
         "Use a newer CANN toolkit, or append these operators (msopgen gen -m 1) to a project that this one made."
  fi
  fail "CMake could not configure the project."
fi

jobs="${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
cmake --build build_out --target binary --parallel "$jobs"
cmake --build build_out --target package --parallel "$jobs"
find build_out -maxdepth 1 -name '*.run' -exec printf 'Built %s\n' {} +
