# Libraries that are preloaded after libringside, and only where they are needed. They find it already loaded.
companion_options = {
  'include_directories': src_include,
  'c_args': recorder_c_args,
  'link_with': recorder_lib,
  'link_args': ['-Wl,-z,now,-Bsymbolic-functions', libc_link_args],
  'link_depends': libc_link_depends,
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  'install': true,
  'install_dir': pkglibdir,
}

companion_libs = [
  shared_library('ringside-glib', 'rs-glib-frames.c', 'rs-glib-imports.c', 'rs-glib-tasks.c',
    dependencies: [glib_dep, gio_dep.partial_dependency(compile_args: true)],
    kwargs: companion_options,
  ),
]
