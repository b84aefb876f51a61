symbols_fixtures = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')
symbols_test_dep = declare_dependency(
  link_with: static_library('symbols-fixture', 'rs-fixture.c', c_args: symbols_fixtures,
                            dependencies: [test_support_dep, symbols_dep]),
  compile_args: symbols_fixtures,
  include_directories: include_directories('.'),
  dependencies: [test_support_dep, unwinder_dep],
)

symbols_tests = ['names', 'short-names', 'symbolicate', 'unwind']
if host_machine.cpu_family() == 'x86_64'
  symbols_tests += 'code-follower'
endif
foreach name : symbols_tests
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: [symbols_test_dep, collector_dep]),
       suite: 'symbols', kwargs: test_options)
endforeach
