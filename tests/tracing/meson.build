traced_python = python_dep.found() ? python_dep.get_variable('exec_prefix') / 'bin/python' + python_dep.version() : ''

test_tracing = executable('test-tracing', 'test-tracing.c',
  c_args: [
    '-DPROGRAMS="@0@"'.format(meson.current_source_dir() / 'programs'),
    '-DRECORDER_SOURCE="@0@"'.format(meson.project_source_root() / 'src/recorder/include'),
    '-DRECORDER_BUILD="@0@"'.format(meson.project_build_root() / 'src/recorder'),
    '-DPYTHON="@0@"'.format(traced_python),
  ],
  dependencies: [test_support_dep, formats_dep],
)
test('tracing', test_tracing, suite: 'tracing', kwargs: test_options)
