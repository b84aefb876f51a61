if fs.exists(unpacked_libunwind / 'version')
  libunwind_ptrace_dep = declare_dependency(link_args: unpacked_libunwind / 'lib/libunwind-ptrace.so')
else
  libunwind_ptrace_dep = dependency('libunwind-ptrace')
endif

symbols_fixtures = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')
symbols_test_dep = declare_dependency(
  link_with: static_library('symbols-fixture', 'rs-fixture.c', c_args: symbols_fixtures,
                            dependencies: [test_support_dep, symbols_dep]),
  compile_args: symbols_fixtures,
  dependencies: [test_support_dep, unwinder_dep, libunwind_ptrace_dep],
)

symbols_tests = ['names', 'short-names', 'symbolicate', 'unwind']
if host_machine.cpu_family() == 'x86_64'
  symbols_tests += 'code-follower'
endif
foreach name : symbols_tests
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: symbols_test_dep),
       suite: 'symbols', kwargs: test_options)
endforeach
