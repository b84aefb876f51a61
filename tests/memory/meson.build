heap_test_dep = declare_dependency(
  link_with: static_library('heap-queries', 'heap-queries.c', '../runtimes/interpreters.c',
                            dependencies: recording_test_dep, include_directories: '../collector'),
  include_directories: include_directories('../collector', '../runtimes'),
  dependencies: recording_test_dep,
)

heap_programs = [executable('prefixed', 'programs/prefixed.c', kwargs: recorded_options)]
foreach name : ['first', 'other']
  heap_programs += shared_module(name, 'programs/plugin.c',
                                 kwargs: recorded_options + {'c_args': ['-fno-optimize-sibling-calls', '-DSITE=in_' + name]})
endforeach

# Each with the library that it links, and whether that is static.
scene_builds = {
  'scenes': [],
  'scenes-jemalloc': ['jemalloc', false],
  'scenes-jemalloc-static': ['jemalloc_pic', true],
  'scenes-mimalloc': ['mimalloc', false],
  'scenes-tcmalloc': ['tcmalloc_minimal', false],
  'scenes-tcmalloc-static': ['tcmalloc_minimal', true],
}
has_cpp = add_languages('cpp', native: false, required: false)
foreach name, allocator : has_cpp ? scene_builds : {}
  cpp = meson.get_compiler('cpp')
  linked = allocator != [] ? cpp.find_library(allocator[0], static: allocator[1], required: false) : declare_dependency()
  if linked.found()
    heap_programs += executable(name, 'programs/scenes.cpp',
      cpp_args: ['-fno-optimize-sibling-calls', name == 'scenes-mimalloc' ? '-DABORTS_WITHOUT_MEMORY' : []],
      # An allocator's library must stay, though the program only uses what libc has too.
      link_args: '-Wl,--no-as-needed',
      kwargs: recorded_options + {'dependencies': [linked, recorder_dep, dependency('threads')]})
  endif
endforeach

test('heap-ledger', executable('test-heap-ledger', 'test-heap-ledger.c', dependencies: heap_test_dep),
     suite: 'memory', kwargs: test_options)
if has_cpp
  test('heap-recording', executable('test-heap-recording', 'test-heap-recording.c', dependencies: heap_test_dep),
       suite: 'memory', depends: [recording_needs, companion_libs, heap_programs], kwargs: test_options)
endif
