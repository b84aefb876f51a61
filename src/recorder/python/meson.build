# The interpreter that loads the module provides Python's symbols, so only its headers are needed.
python_dep = dependency('python3', version: '>= 3.11', required: get_option('python'))
if python_dep.found()
  python_module = shared_module('python-' + python_dep.version(), 'rs-python.c', 'rs-python-values.c',
    name_prefix: '',
    include_directories: src_include,
    dependencies: python_dep.partial_dependency(compile_args: true, includes: true),
    link_with: recorder_lib,
    c_args: '-fno-plt',
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2', 'b_ndebug=true'],
    install: true,
    install_dir: pkglibdir,
  )
endif
