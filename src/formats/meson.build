formats_sources = files(
  'rs-chrome-event.c',
  'rs-chrome-markers.c',
  'rs-chrome-reader.c',
  'rs-chrome-samples.c',
  'rs-chrome-slices.c',
  'rs-folded-reader.c',
  'rs-folded-writer.c',
  'rs-import.c',
  'rs-perf-chain.c',
  'rs-perf-data.c',
  'rs-perf-line.c',
  'rs-perf-script.c',
  'rs-v8-profile.c',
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
  dependency('json-glib-1.0'),
  dependency('libisal'),
  dependency('libzstd'),
]

formats_dep = declare_dependency(
  link_with: static_library('formats', formats_sources, dependencies: formats_deps),
  dependencies: formats_deps,
)
