model_dep = declare_dependency(include_directories: src_include, dependencies: [glib_dep, gio_dep, math_dep])
