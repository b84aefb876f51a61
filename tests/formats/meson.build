
test('capture', executable('test-capture', 'test-capture.c', dependencies: [test_support_dep, formats_dep]),
     suite: 'formats', kwargs: test_options)

import_helpers_dep = declare_dependency(sources: files('import-helpers.c'),
                                        dependencies: [test_support_dep, formats_dep])
foreach name : ['chrome', 'exports', 'named-weights', 'notes', 'selection', 'sharing',
                'speedscope-dhat', 'text-formats']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: import_helpers_dep),
       suite: 'formats', kwargs: test_options)
endforeach

foreach name : ['files', 'gecko-export', 'gecko-processed', 'gecko-raw', 'gecko-tracing', 'json']
  test(name, executable('test-' + name, 'test-' + name + '.c',
                        dependencies: [import_helpers_dep, dependency('libarchive')]),
       suite: 'formats', kwargs: test_options)
endforeach
