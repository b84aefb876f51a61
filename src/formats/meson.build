formats_sources = files(
  'rs-folded-writer.c',
  'rs-gzip-stream.c',
  'rs-capture-check.c',
  'rs-capture-columns.c',
  'rs-capture-decoder.c',
  'rs-capture-encoder.c',
  'rs-input.c',
  'rs-json.c',
  'rs-json-number.c',
  'rs-json-writer.c',
  'rs-load.c',
  'rs-save.c',
  'rs-source.c',
)

formats_deps = [
  model_dep,
  dependency('libisal'),
  dependency('libzstd'),
]

formats_dep = declare_dependency(
  link_with: static_library('formats', formats_sources, dependencies: formats_deps),
  dependencies: formats_deps,
)
