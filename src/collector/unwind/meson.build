unwinder_deps = [symbols_dep, dependency('libunwind-generic')]

unwinder_sources = files(
  '../arch/rs-unwind-x86-64.c',
  'rs-frame-pointer-recovery.c',
  'rs-generated-code.c',
  'rs-libunwind-step.c',
  'rs-stack-memory.c',
  'rs-unwind-rule.c',
  'rs-unwinder.c',
)

unwinder_dep = declare_dependency(
  link_with: static_library('unwinder', unwinder_sources, dependencies: unwinder_deps),
  dependencies: unwinder_deps,
)
