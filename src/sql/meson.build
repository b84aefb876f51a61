sql_deps = [model_dep, dependency('sqlite3', version: '>= 3.38')]
sql_lib = static_library('ringside-sql', 'rs-sql-module.c', 'rs-sql-sorting.c', 'rs-sql-tables.c', 'rs-sql-values.c',
                         'rs-sql.c', dependencies: sql_deps)
sql_dep = declare_dependency(link_with: sql_lib, dependencies: sql_deps)
