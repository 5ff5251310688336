#!/usr/bin/env bash
# The installer. scripts/package.py fills in the three values below and appends the files as a .tar.gz.
[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@"
set -euo pipefail
shopt -s nullglob
unset CDPATH

vendor=@VENDOR@
payload_sha256=@SHA256@
script_lines=@LINES@

usage() {
  cat << END
Usage: $0 [OPTION]...
Installs the operators of vendor '$vendor' into \$ASCEND_OPP_PATH/vendors, replacing an earlier install.

  --install-path=DIR  install into DIR/vendors instead, and write a set_env.bash that tells CANN so
  --install-for-all   make the files readable by every user
  --uninstall         remove them again; repeat --install-path if it was given
  --quiet             print only warnings and errors
  --list              list the files in the package
  --extract=DIR       unpack them, and install nothing
  --check             verify the package, and install nothing
END
}

fail() {
  printf '%s\n' "error: $1" "${@:2}" >&2
  exit 1
}

say() { [[ -n $quiet ]] || printf '%s\n' "$@"; }
payload() { tail -n "+$((script_lines + 1))" -- "$0"; }
unpack() { payload | (cd -- "$1" && tar -xzmf - --no-same-owner --no-same-permissions); }

verify() {
  [[ $(payload | sha256sum) == "$payload_sha256 "* ]] ||
    fail "$0 is damaged: its checksum does not match." "Copy or build it again."
}

# Where the kernel can swap two folders in one step, CANN never sees a missing or half-written one.
swap() {
  python3 -IS -c 'import ctypes, os, sys
paths = [os.fsencode(path) for path in sys.argv[1:]]
sys.exit(ctypes.CDLL(None).renameat2(-100, paths[0], -100, paths[1], 2) != 0)' "$1" "$2" 2> /dev/null
}

# Usage: replace NEW TARGET. What was at TARGET ends up in the work folder, and goes with it.
replace() {
  if [[ ! -e $2 && ! -L $2 ]]; then
    mv -T -- "$1" "$2"
  elif ! swap "$1" "$2"; then
    # Nothing may interrupt the two renames.
    trap '' INT TERM HUP
    mv -T -- "$2" "$1.old"
    mv -T -- "$1" "$2" || { mv -T -- "$1.old" "$2"; fail "cannot replace $2."; }
    trap - INT TERM HUP
  fi
}

# Rewrites the line load_priority=a,b with this vendor first, or (given "") without it. Other lines stay.
set_priority() {
  local config=$root/vendors/config.ini names=$1 line name others
  local pattern='^[[:space:]]*load_priority[[:space:]]*=(.*)'
  [[ -f $config || -n $names ]] || return 0
  if [[ -f $config ]]; then cp -- "$config" "$work/config.old"; else : > "$work/config.old"; fi
  while IFS= read -r line || [[ -n $line ]]; do
    if [[ $line =~ $pattern ]]; then
      IFS=$', \t\r' read -ra others <<< "${BASH_REMATCH[1]}"
      for name in ${others[@]+"${others[@]}"}; do
        [[ -z $name || $name == "$vendor" ]] || names+=${names:+,}$name
      done
    else
      printf '%s\n' "$line"
    fi
  done < "$work/config.old" > "$work/config.rest"
  { [[ -z $names ]] || echo "load_priority=$names"; cat -- "$work/config.rest"; } > "$work/config.ini"
  if [[ -f $config ]]; then chmod --reference="$config" -- "$work/config.ini"; fi
  if [[ -n $for_all ]]; then chmod a+r -- "$work/config.ini"; fi
  if [[ -s $work/config.ini ]]; then mv -f -- "$work/config.ini" "$config"; else rm -f -- "$config"; fi
}

write_set_env() {
  mkdir -p -- "$1/bin"
  cat > "$1/bin/set_env.bash" << END
# Source this to make CANN find the operators of vendor '$vendor'.
export ASCEND_CUSTOM_OPP_PATH=$(printf %q "$target")\${ASCEND_CUSTOM_OPP_PATH:+:\$ASCEND_CUSTOM_OPP_PATH}
END
}

install_vendor() {
  if [[ -n $install_path ]]; then write_set_env "$1"; fi
  replace "$1" "$target"
  if [[ -n $install_path ]]; then
    say "Installed in $target" "To use the operators: source $(printf %q "$target/bin/set_env.bash")"
    return
  fi
  set_priority "$vendor"
  say "Installed in $target"
  local folder folders
  IFS=: read -ra folders <<< "${ASCEND_CUSTOM_OPP_PATH:-}"
  for folder in ${folders[@]+"${folders[@]}"}; do
    if [[ $(basename -- "$folder") == "$vendor" && -d $folder && ! $folder -ef $target ]]; then
      echo "warning: CANN will prefer the copy in $folder, which ASCEND_CUSTOM_OPP_PATH lists." >&2
    fi
  done
}

uninstall_vendor() {
  [[ -e $target ]] || fail "nothing is installed in $target."
  if [[ -z $install_path ]]; then set_priority ""; fi
  mv -T -- "$target" "$work/removed"
  say "Removed $target"
}

# Toolkits before November 2022 have no vendors, only one `custom` folder for each part. A note there names its owner.
parts=(op_proto framework op_impl)
owns() { [[ -f $1/.vendor && $(< "$1/.vendor") == "$vendor" ]]; }

install_custom() {
  local part folder
  for part in "${parts[@]}"; do
    folder=$root/$part/custom
    if [[ -d $folder && -n $(find "$folder/" -type f -size +0 -print -quit) ]] && ! owns "$folder"; then
      fail "$folder holds other custom operators, and this toolkit has room for only one package." \
        "Remove them, or put all the operators into one project."
    fi
  done
  for folder in "$1"/op_impl/*/aicpu_kernel/impl "$1"/op_impl/*/tbe/"$vendor"_impl; do
    [[ ${folder##*/} == custom_impl ]] || mv -T -- "$folder" "${folder%/*}/custom_impl"
  done
  for part in "${parts[@]}"; do
    mkdir -p -- "$1/$part" "$root/$part"
    echo "$vendor" > "$1/$part/.vendor"
    replace "$1/$part" "$root/$part/custom"
  done
  say "Installed in the custom folders of $root"
}

uninstall_custom() {
  local part
  owns "$root/op_proto/custom" || fail "vendor '$vendor' is not installed in $root."
  for part in "${parts[@]}"; do
    mkdir -- "$work/$part"
    if owns "$root/$part/custom"; then replace "$work/$part" "$root/$part/custom"; fi
  done
  say "Emptied the custom folders of $root"
}

action=install install_path='' for_all='' quiet=''
while (($#)); do
  case $1 in
    --install-path=?*) install_path=${1#*=} ;;
    --install-path) install_path=${2:?needs a folder}; shift ;;
    --install-for-all) for_all=yes ;;
    --quiet) quiet=yes ;;
    --install | --uninstall | --list | --check) action=${1#--} ;;
    --extract=?*) action=extract root=${1#*=} ;;
    -h | --help) usage; exit ;;
    *) echo "error: unknown option $1" >&2; usage >&2; exit 2 ;;
  esac
  shift
done

[[ $action == uninstall ]] || verify
case $action in
  check) say "The package is intact."; exit ;;
  list) payload | tar -tzf -; exit ;;
  extract) mkdir -p -- "$root"; unpack "$root"; exit ;;
esac

layout=vendor
if [[ -n $install_path ]]; then
  # The shell leaves a ~ after = alone.
  [[ $install_path != \~ && $install_path != \~/* ]] || install_path=$HOME${install_path:1}
  root=$(realpath -ms -- "$install_path")
  [[ $root != *:* ]] || fail "$root contains a colon, which ASCEND_CUSTOM_OPP_PATH cannot hold."
else
  root=${ASCEND_OPP_PATH:-}
  [[ -d $root ]] || fail "ASCEND_OPP_PATH does not name a folder." \
    "Source the toolkit's set_env.sh, or choose a folder with --install-path=DIR."
  if [[ -d $root/op_impl/built-in && ! -d $root/built-in ]]; then layout=custom; fi
fi
target=$root/vendors/$vendor
home=$root/vendors
if [[ $layout == custom ]]; then home=$root; fi
if [[ $action == uninstall && ! -d $home ]]; then fail "nothing is installed in $target."; fi

if [[ -n $for_all ]]; then umask 022; fi
if ! mkdir -p -- "$home" 2> /dev/null || [[ ! -w $home ]]; then
  fail "cannot write to $home." "Run this as its owner, or choose another folder with --install-path=DIR."
fi
# One installer at a time, since all vendors share config.ini. Not every file system can lock.
exec 9< "$home"
flock 9 2> /dev/null || true
# Beside the target, so that moving from it is a rename. A killed run's leftovers go first.
work=$home/.$vendor.installing
rm -rf -- "$work"
mkdir -- "$work"
trap 'rm -rf -- "$work"' EXIT

if [[ $action == install ]]; then
  unpack "$work"
  if [[ $layout == custom ]]; then
    install_custom "$work/packages/vendors/$vendor"
  else
    install_vendor "$work/packages/vendors/$vendor"
  fi
elif [[ $layout == custom ]]; then
  uninstall_custom
else
  uninstall_vendor
fi
exit
