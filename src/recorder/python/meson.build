# The interpreter that loads the module provides Python's symbols.
if get_option('python').allowed()
  shared_module('python', 'rs-python.c', 'rs-python-functions.c', 'rs-python-monitoring.c', 'rs-python-profile-hook.c',
                'rs-python-values.c',
    name_prefix: '',
    include_directories: src_include,
    link_with: recorder_lib,
    c_args: '-fno-plt',
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
    install: true,
    install_dir: pkglibdir,
  )
endif
