symbols_fixtures = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')
symbols_test_dep = declare_dependency(
  link_with: static_library('symbols-fixture', 'rs-fixture.c', c_args: symbols_fixtures,
                            dependencies: [test_support_dep, symbols_dep]),
  compile_args: symbols_fixtures,
  dependencies: [test_support_dep, unwinder_dep, dependency('libunwind-ptrace')],
)

foreach name : ['names', 'short-names', 'symbolicate', 'unwind']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: symbols_test_dep),
       suite: 'symbols', kwargs: test_options)
endforeach
