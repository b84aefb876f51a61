test('instructions',
     executable('test-instructions', 'test-instructions.c', include_directories: include_directories('../symbols'),
                dependencies: [symbols_test_dep, code_dep]),
     depends: [recorder_lib, ringside_exe], suite: 'code', kwargs: test_options)
