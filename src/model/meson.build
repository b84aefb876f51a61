model_sources = []
subdir('base')
subdir('profile')
subdir('stacks')
subdir('markers')
subdir('memory')
subdir('waits')
subdir('timeline')
subdir('analysis')
subdir('compare')

model_deps = [glib_dep, gio_dep, math_dep, dependency('json-glib-1.0')]
model_lib = static_library('ringside-model', model_sources, include_directories: src_include,
                           dependencies: model_deps)
model_dep = declare_dependency(link_with: model_lib, include_directories: src_include, dependencies: model_deps)
