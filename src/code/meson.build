code_sources = files(
  'rs-code-finder.c',
  'rs-code-heat.c',
  'rs-code-keeper.c',
  'rs-disassembler.c',
  'rs-instruction-list.c',
  'rs-jump-lanes.c',
  'rs-kept-code-read.c',
  'rs-kept-code-write.c',
  'rs-kept-code.c',
  'rs-machine-code-arm64.c',
  'rs-machine-code-x86-64.c',
  'rs-machine-code.c',
  'rs-recorded-source.c',
  'rs-routine-reader.c',
  'rs-routine.c',
  'rs-source-keeper.c',
  'rs-target-names.c',
)

code_dep = declare_dependency(
  link_with: static_library('code', code_sources, dependencies: formats_dep),
  dependencies: formats_dep,
)
