#!/bin/sh
# Stands in for msprof, msopprof and mssanitizer, with which scripts start their programs. It only runs the program.
echo "msopgen: $(basename "$0") is not emulated: the program runs without it" >&2
while [ $# -gt 0 ]; do
  case $1 in
    --application=*) exec sh -c "${1#*=}" ;;
    op | simulator | -*) shift ;;
    *) exec "$@" ;;
  esac
done
echo "msopgen: $(basename "$0") was given no program" >&2
exit 2
