
test('capture', executable('test-capture', 'test-capture.c', dependencies: [test_support_dep, formats_dep]),
     suite: 'formats', kwargs: test_options)
