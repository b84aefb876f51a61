# An emulated machine that boots Debian's kernel, with $root as its files and no network.

# make_kernel SUITE FLAVOUR: leaves vmlinuz and initrd in $cache/kernel-SUITE-FLAVOUR. A flavour is as in arm64-16k.
make_kernel() {
  local -r folder="$cache/kernel-$1-$2" arch="${2%%-*}"
  local -r packages="$folder/packages" initrd="$folder/files"
  local version module

  "$source/build-aux/setup" roots guests "guest-$arch"
  if [[ ! -f "$folder/vmlinuz" ]]; then
    mkdir -p "$initrd"/{bin,modules}
    bootstrap "$1" "$packages" --variant=extract --architectures="$arch" --include="linux-image-$2,busybox-static"
    version="$(basename "$packages"/usr/lib/modules/*)"
    depmod --basedir "$packages/usr" "$version"
    modprobe --dirname "$packages/usr" --set-version "$version" --show-depends --all \
      virtio_pci 9p 9pnet_virtio overlay | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | cat -n \
      | while read -r number module; do
        xzcat --force "$module" >"$initrd/modules/$(printf %02d "$number").ko"
      done
    cp "$packages/usr/bin/busybox" "$initrd/bin/"
    cp "$packages/boot/vmlinuz-$version" "$folder/vmlinuz"
    rm -rf --one-file-system "$packages"
  fi
  cp "$platforms/lib/guest-init" "$initrd/init"
  (cd "$initrd" && find . | cpio --quiet --create --format=newc) >"$folder/initrd"
}

# in_guest SUITE FLAVOUR SCRIPT: runs the shell text SCRIPT as root in the root's copy of the source, and returns its
# status. SCRIPT can call `as_user COMMAND...`. What it writes is dropped.
in_guest() {
  local -r kernel="$cache/kernel-$1-$2" job="$root.job"
  local -a machine

  case "$2" in
    amd64) machine=(qemu-system-x86_64 -cpu max -append 'console=ttyS0 quiet panic=-1 mitigations=off') ;;
    # The standard cipher for pointer authentication is many times slower to emulate.
    arm64*) machine=(qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on,sve256=on
      -append 'quiet panic=-1 mitigations=off') ;;
  esac
  rm -rf "$job"
  mkdir "$job"
  cat >"$job/script" <<END
export PATH=/usr/local/bin:/usr/bin:/usr/sbin LANG=C.UTF-8 RINGSIDE_TEST_EMULATED=1
as_user() { HOME=$user_home setpriv --reuid $user_id --regid $user_id --clear-groups "\$@"; }
cd $checkout
$3
END
  "${machine[@]}" -accel tcg -smp 2 -m 4G -nic none -display none -monitor none -serial stdio -no-reboot \
    -kernel "$kernel/vmlinuz" -initrd "$kernel/initrd" \
    -virtfs "local,path=$root,mount_tag=root,security_model=none,readonly=on" \
    -virtfs "local,path=$job,mount_tag=job,security_model=none" </dev/null
  [[ -f "$job/status" ]] || { echo "The guest did not finish." >&2; return 1; }
  return "$(<"$job/status")"
}
