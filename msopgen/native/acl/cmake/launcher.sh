# launcher.sh DRIVER COMPILER ARGUMENT...: only a target that links with the CPU debugger needs the driver.
driver=$1
shift
case "$*" in
  *-DMSOPGEN_CHIP=*) exec "$driver" --instead-of "$@" ;;
  *) exec "$@" ;;
esac
