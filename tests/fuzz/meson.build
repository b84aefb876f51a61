fuzz_dep = declare_dependency(
  link_with: static_library('fuzz', 'fuzz-exercise.c', 'fuzz-seeds.c', 'fuzz-targets.c',
                            dependencies: [test_support_dep, formats_dep]),
  dependencies: [test_support_dep, formats_dep],
)

test('fuzz-seeds', executable('test-seeds', 'test-seeds.c', dependencies: fuzz_dep),
     suite: 'fuzz', kwargs: test_options)

# The script beside this file sets up such a build.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzzer', 'fuzzer.c', dependencies: fuzz_dep, link_args: '-fsanitize=fuzzer')
endif
