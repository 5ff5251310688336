#!/bin/bash
set -e
test -d "$ASCEND_HOME_PATH"
rm -rf build_out
cmake -S . -B build_out --preset=default
cmake --build build_out
