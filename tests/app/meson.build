test_window_deps = [app_dep, test_support_dep, dependency('gtk4-x11', include_type: 'system'), dependency('x11')]
test_window_dep = declare_dependency(
  link_with: static_library('test-window', 'rs-test-window.c', dependencies: test_window_deps),
  include_directories: include_directories('.'),
  dependencies: test_window_deps,
)

talker = executable('talker', 'talker.c', override_options: ['b_sanitize=none'])

app_tests = [
  'hand-over',
  'markers',
  'session',
  'stress',
  'window',
]

foreach name : app_tests
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_window_dep),
       suite: 'app', depends: [viewer_exe, compiled_schema, ringside_exe, talker], kwargs: test_options)
endforeach

foreach name : ['copy', 'stack-charts', 'stack-tables', 'waits']
  test(name, executable('test-' + name, 'test-' + name + '.c', 'stack-fixture.c', dependencies: test_window_dep),
       suite: 'app', depends: [viewer_exe, compiled_schema], kwargs: test_options)
endforeach
test('code-pane',
     executable('test-code-pane', 'test-code-pane.c', 'stack-fixture.c',
                include_directories: include_directories('../symbols'), dependencies: [test_window_dep, symbols_test_dep]),
     suite: 'app', depends: [viewer_exe, compiled_schema, recorder_lib, ringside_exe], kwargs: test_options)

# The project has no home page to name, which AppStream asks for from 1.0 on.
appstream = find_program('appstreamcli', required: false, version: '>=1.0')
no_home_page = appstream.found() ? ['--override', 'url-homepage-missing=info'] : []
data_checks = {
  'desktop-file': ['desktop-file-validate', [desktop_file]],
  'metainfo': ['appstreamcli', ['validate', '--no-net', no_home_page, metainfo_file]],
  'settings-schema': ['glib-compile-schemas', ['--strict', '--dry-run', meson.project_source_root() / 'data']],
}
foreach name, check : data_checks
  validator = find_program(check[0], required: false, disabler: true)
  test(name, validator, args: check[1], suite: 'app')
endforeach

if find_program('update-mime-database', required: false).found()
  test('mime-types', find_program('check-mime-types'),
       args: [files('../../data' / app_id + '.mime.xml'), ringside_exe], suite: 'app')
endif
