runtimes_test_dep = declare_dependency(
  link_with: static_library('interpreters', 'interpreters.c', dependencies: recording_test_dep),
  include_directories: include_directories('../collector'),
  dependencies: recording_test_dep,
)

foreach name : ['chain', 'cpython']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: runtimes_test_dep),
       suite: 'runtimes', depends: recording_needs, kwargs: test_options)
endforeach
