# build-aux/setup unpacks the development files there if LLVM's libunwind keeps them from being installed.
unpacked_libunwind = meson.project_source_root() / 'build-aux/libunwind'
if fs.exists(unpacked_libunwind / 'version')
  libunwind_dep = declare_dependency(
    compile_args: '-isystem' + unpacked_libunwind / 'include',
    link_args: [unpacked_libunwind / 'lib/libunwind-generic.so', unpacked_libunwind / 'lib/libunwind.so'],
  )
else
  libunwind_dep = dependency('libunwind-generic')
endif

unwinder_deps = [symbols_dep, libunwind_dep]

unwinder_sources = files(
  '../arch/rs-unwind-' + processor + '.c',
  'rs-code-follower.c',
  host_machine.cpu_family() == 'x86_64' ? 'rs-effects-x86-64.c' : 'rs-effects-unknown.c',
  'rs-frame-pointer-recovery.c',
  'rs-generated-code.c',
  'rs-libunwind-step.c',
  'rs-link-recovery.c',
  'rs-path-state.c',
  'rs-recovery.c',
  'rs-stack-memory.c',
  'rs-unwind-rule.c',
  'rs-unwinder.c',
)

unwinder_dep = declare_dependency(
  link_with: static_library('unwinder', unwinder_sources, dependencies: unwinder_deps),
  dependencies: unwinder_deps,
)
