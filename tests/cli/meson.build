
test('commands', executable('test-commands', 'test-commands.c', dependencies: [test_support_dep, formats_dep]),
     suite: 'cli', kwargs: test_options)
