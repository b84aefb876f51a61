test('sql', executable('test-sql', 'test-sql.c', dependencies: [test_support_dep, formats_dep, sql_dep]),
     depends: [ringside_exe, query_exe], suite: 'cli', kwargs: test_options)
