# Completes ringside's commands, options and their values. Options are read from --help, so none is missed.

_ringside() {
  local cur prev words cword split
  local -i i
  local command="${COMP_WORDS[1]}" choices=""
  _init_completion -s || return

  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ "${COMP_WORDS[i]}" == -- && "$command" =~ ^(run|record)$ ]]; then
      _command_offset $((i + 1))
      return
    fi
  done

  case "$command $prev" in
    "report --format") choices="text json folded" ;;
    "convert --format") choices="capture processed gecko folded chrome svg pprof" ;;
    "query --format") choices="text csv json" ;;
    "diff --format") choices="text json" ;;
    *" --weight") choices="cpu wait wall critical traced calls bytes retained peak allocations samples" ;;
    *" --event") choices="page-faults minor-faults major-faults cycles instructions cache-misses branch-misses" ;;
    *" --sampler") choices="auto timer kernel ptrace" ;;
    *" --frames") choices="mixed all js native own" ;;
    *" --merge") choices="auto clock start" ;;
    *" --pid" | *" -p") _pids; return ;;
    *" --ssh") _known_hosts_real -a -- "$cur"; return ;;
  esac

  if [[ -z "$choices" && "$cur" == -* && "$command" =~ ^(run|record|report|query|convert|diff)$ ]]; then
    choices="$("$1" "${command/#run/record}" --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -e '--[a-z-]+')"
  elif ((cword == 1)); then
    choices="run record report query convert diff --help --version"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
  if [[ -z "$choices" ]] || ((cword == 1)); then
    _filedir
  fi
}

complete -F _ringside ringside
