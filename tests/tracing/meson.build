test_tracing = executable('test-tracing', 'test-tracing.c',
  c_args: [
    '-DPROGRAMS="@0@"'.format(meson.current_source_dir() / 'programs'),
    '-DRECORDER_SOURCE="@0@"'.format(meson.project_source_root() / 'src/recorder/include'),
    '-DRECORDER_BUILD="@0@"'.format(meson.project_build_root() / 'src/recorder'),
    '-DTRACES_PYTHON=@0@'.format(get_option('python').allowed().to_int()),
  ],
  dependencies: [test_support_dep, formats_dep, runtimes_test_dep],
)
test('tracing', test_tracing, suite: 'tracing', kwargs: test_options)
