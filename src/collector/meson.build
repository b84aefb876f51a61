# These serve every processor: with them the commands read their options, and record on another machine.
collector_sources = files('rs-relay.c')
subdir('options')
subdir('host')
subdir('output')
collector_deps = [code_dep, math_dep, protocol_dep, symbols_dep]

if can_record
  subdir('unwind')
  collector_sources += files(
    'rs-collector-loop.c',
    'rs-collector.c',
    'rs-control-commands.c',
    'rs-name-compaction.c',
    'rs-preload.c',
    'rs-requests.c',
  )
  subdir('arch')
  subdir('account')
  subdir('calls')
  subdir('runtimes')
  subdir('follow')
  subdir('events')
  subdir('sampling')
  subdir('lifecycle')
  collector_deps += unwinder_dep
else
  collector_sources += files('lifecycle/rs-run-facts.c', 'rs-no-collector.c')
endif

# Link-time optimisation, which distributions turn on, loses the routine that arch/rs-tracee-*.c defines in assembly.
collector_lib = static_library('rs-collector', collector_sources, c_args: '-fno-lto', dependencies: collector_deps)
collector_dep = declare_dependency(link_with: collector_lib, dependencies: collector_deps)
