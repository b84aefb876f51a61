# The checks of recording that run in a guest, on what is built in the root's copy of the source.

declare -r shared="$source/../shared"
declare -a recording_suites=(recorder collector kernel memory runtimes scripting tracing)

# Emulation blurs times, so each may be off by 90%. A harmed program or a false frame fails as ever.
copy_known_programs() {
  local -r copy="$root$user_home/shared"

  rsync --recursive --copy-links --delete --perms --chmod=a+rX "$shared/"{programs,tools} "$copy/"
  jq 'map(.expect[] |= (.within_ms = ([.within_ms // 0, .ms * 0.9] | max)))' "$shared/programs/cases.json" \
    >"$copy/programs/cases.json"
}

# check_recording SUITE FLAVOUR SETUP [ARGS]: SETUP is shell text that root runs first. ARGS go to `meson test`, in
# place of the suites that record.
check_recording() {
  local -a tests=("${@:4}")

  # That suite has the same programs as the check below.
  [[ -x "$shared/tools/check-programs" ]] || recording_suites+=(known)
  ((${#tests[@]} > 0)) || tests=("${recording_suites[@]/#/--suite=}")
  step 'the tests that record' in_guest "$1" "$2" "$3
    as_user python3 build-aux/run_tests.py build --num-processes 1 --timeout-multiplier 3 ${tests[*]@Q}"
  if (($# == 3)) && [[ -x "$shared/tools/check-programs" ]]; then
    needed_step 'copy the known programs' copy_known_programs
    step 'the known programs' in_guest "$1" "$2" "$3
      as_user ../shared/tools/check-programs build/src/cli/ringside"
  fi
}
