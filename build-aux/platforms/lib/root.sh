# Debian systems in folders of the cache, and running commands in them. The functions work on $root.

declare -r user_id=1000 user_home=/home/user
declare -r checkout="$user_home/ringside"
# Every mount and process is in namespaces that end with the command.
declare -ra enter=(unshare --mount --pid --fork --kill-child "$platforms/lib/enter-root")
declare root

debian_mirror() {
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | sed -n 1p | grep . || {
    echo "apt knows of no Debian mirror on this machine. Add one to its sources, and run apt-get update." >&2
    return 1
  }
}

# bootstrap SUITE FOLDER [OPTION...]: mmdebstrap, reaching the mirror as this machine's apt does.
bootstrap() {
  local mirror

  mirror="$(debian_mirror)"
  rm -rf --one-file-system "$2"
  unshare --mount mmdebstrap --quiet --mode=root --format=directory --skip=cleanup/apt/lists "${@:3}" \
    --aptopt="$(apt-config dump | grep -Ei '^Acquire::(https?::|Check-|Retries)' || echo '// The defaults')" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,info}'/*' "$1" "$2" "$mirror"
}

# use_root NAME: chooses $root, and waits until no other run uses it.
use_root() {
  root="$cache/$1"
  exec {lock}>"$root.lock"
  flock "$lock"
}

# make_root SUITE [OPTION...]: the least system that has apt, and an ordinary user. The options go to mmdebstrap.
make_root() {
  [[ ! -d "$root" ]] || return 0
  "$source/build-aux/setup" roots
  bootstrap "$1" "$root.new" --variant=apt --include=mount "${@:2}"
  echo "user:x:$user_id:$user_id::$user_home:/bin/bash" >>"$root.new/etc/passwd"
  echo "user:x:$user_id:" >>"$root.new/etc/group"
  install -d -o "$user_id" -g "$user_id" "$root.new$user_home"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root.new/usr/sbin/policy-rc.d" # Packages start no services.
  mv "$root.new" "$root"
}

# Only files whose contents changed are touched, so the build that is there stays of use.
copy_source() {
  "$source/build-aux/setup" roots
  rsync --recursive --links --checksum --delete --perms --chmod=u+w --owner --group --chown="$user_id:$user_id" \
    --exclude=/.git --include=/build-aux/ --exclude='/build*/' --exclude='.*cache/' --exclude=/build-aux/libunwind/ \
    "$source/" "$root$checkout/"
}

# as_root COMMAND...: in the root's copy of the source, with this machine's network.
as_root() {
  cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc/"
  "${enter[@]}" "$root" "$checkout" "$@"
}

# as_user COMMAND...: the same as an ordinary user, with no network but a loopback of its own.
as_user() {
  unshare --net --ipc sh -c 'ip link set lo up && exec "$@"' - "${enter[@]}" "$root" "$checkout" HOME="$user_home" \
    setpriv --reuid "$user_id" --regid "$user_id" --clear-groups "$@"
}

# check_readme [ARGS]: both of the README's commands. Each gets its packages just before it runs, so that the first
# cannot lean on those of the second.
check_readme() {
  needed_step 'copy the source' copy_source
  needed_step 'packages for the build' quietly as_root build-aux/setup build
  needed_step build-aux/run as_user build-aux/run
  needed_step 'packages for the tests' quietly as_root build-aux/setup test
  step build-aux/test as_user build-aux/test "$@"
}

quietly() {
  local log
  log="$("$@" 2>&1)" || { echo "$log" >&2; return 1; }
}
