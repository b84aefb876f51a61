formats_sources = files(
  'rs-export.c',
  'rs-load.c',
  'rs-losses.c',
  'rs-readers.c',
  'rs-recognise.c',
  'rs-save.c',
)
subdir('io')
subdir('capture')
subdir('gecko')
subdir('chrome')
subdir('perf')
subdir('pprof')
subdir('text')
subdir('speedscope')
subdir('dhat')
subdir('callgraph')
subdir('jfr')
subdir('perfetto')
subdir('sysprof')
subdir('simpleperf')

formats_deps = [
  symbols_dep,
  dependency('json-glib-1.0'),
  dependency('libarchive').partial_dependency(compile_args: true),
  dependency('libdeflate'),
  dependency('libisal'),
  dependency('libprotobuf-c'),
  dependency('libzstd'),
]

formats_dep = declare_dependency(
  link_with: static_library('formats', formats_sources, dependencies: formats_deps),
  dependencies: formats_deps,
)
