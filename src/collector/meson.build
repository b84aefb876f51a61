subdir('unwind')

collector_sources = files(
  'rs-collector-loop.c',
  'rs-collector.c',
  'rs-control-commands.c',
  'rs-name-compaction.c',
  'rs-preload.c',
  'rs-relay.c',
  'rs-requests.c',
)
subdir('arch')
subdir('account')
subdir('options')
subdir('host')
subdir('output')
subdir('calls')
subdir('runtimes')
subdir('follow')
subdir('events')
subdir('sampling')
subdir('lifecycle')

collector_deps = [code_dep, math_dep, protocol_dep, unwinder_dep]
# Link-time optimisation, which distributions turn on, loses the routine that arch/rs-tracee-*.c defines in assembly.
collector_lib = static_library('rs-collector', collector_sources, c_args: '-fno-lto', dependencies: collector_deps)
collector_dep = declare_dependency(link_with: collector_lib, dependencies: collector_deps)
