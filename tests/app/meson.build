test_window_deps = [app_dep, test_support_dep, dependency('gtk4-x11', include_type: 'system')]
test_window_dep = declare_dependency(
  link_with: static_library('test-window', 'rs-test-window.c', dependencies: test_window_deps),
  include_directories: include_directories('.'),
  dependencies: test_window_deps,
)

app_tests = [
  'markers',
  'window',
]

foreach name : app_tests
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_window_dep),
       suite: 'app', depends: [viewer_exe, compiled_schema, ringside_exe], kwargs: test_options)
endforeach

foreach name : ['stack-charts', 'stack-tables']
  test(name, executable('test-' + name, 'test-' + name + '.c', 'stack-fixture.c', dependencies: test_window_dep),
       suite: 'app', depends: compiled_schema, kwargs: test_options)
endforeach
