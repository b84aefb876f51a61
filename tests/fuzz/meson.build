elf_seed = custom_target('elf-seed', input: 'elf-seed.c', output: 'elf-seed.so', command: [
  cc.cmd_array(), '-O2', '-g', '-pg', '-shared', '-fPIC', '-nostdlib', '-Wl,-z,noseparate-code,-z,max-page-size=16',
  '@INPUT@', '-o', '@OUTPUT@',
])

fuzz_dep = declare_dependency(
  link_with: static_library('fuzz', 'fuzz-elf.c', 'fuzz-exercise.c', 'fuzz-ring.c', 'fuzz-seeds.c',
                            'fuzz-targets.c',
                            c_args: ['-DELF_SEED="@0@"'.format(elf_seed.full_path()),
                                     '-DSTAND_IN_FOLDER="@0@"'.format(meson.current_source_dir() / 'stand-in')],
                            dependencies: [test_support_dep, collector_dep, sample_files_dep]),
  sources: elf_seed,
  dependencies: [test_support_dep, collector_dep, sample_files_dep],
)

test('fuzz-seeds', executable('test-seeds', 'test-seeds.c', dependencies: fuzz_dep),
     suite: 'fuzz', kwargs: test_options)

# The script beside this file sets up such a build.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzzer', 'fuzzer.c', dependencies: fuzz_dep, link_args: '-fsanitize=fuzzer')
endif
