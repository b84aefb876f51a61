runtimes_test_dep = declare_dependency(
  link_with: static_library('interpreters', 'interpreters.c', include_directories: '../collector',
                            dependencies: recording_test_dep),
  include_directories: include_directories('.', '../collector'),
  dependencies: recording_test_dep,
)

future_python = executable('python3.99', 'future_python.c', export_dynamic: true, kwargs: recorded_options)

foreach name : ['chain', 'cpython', 'python-recording']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: [runtimes_test_dep, symbols_test_dep]),
       suite: 'runtimes', depends: [recording_needs, companion_libs, future_python], kwargs: test_options)
endforeach

open_scope = shared_module('open-scope', 'open_scope.c', kwargs: recorded_options + {'dependencies': recorder_dep})
future_node = executable('future-node', 'future_node.c', export_dynamic: true, kwargs: recorded_options)
test('node-recording', executable('test-node-recording', 'test-node-recording.c', dependencies: runtimes_test_dep),
     suite: 'runtimes', depends: [recording_needs, future_node, open_scope], kwargs: test_options)

future_jvm = executable('future-jvm', 'future_jvm.c', export_dynamic: true, kwargs: recorded_options)
test('java-recording', executable('test-java-recording', 'test-java-recording.c', dependencies: runtimes_test_dep),
     suite: 'runtimes', depends: [recording_needs, future_jvm], kwargs: test_options)
