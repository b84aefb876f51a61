formats_sources = files(
  'rs-chrome-event.c',
  'rs-chrome-markers.c',
  'rs-chrome-reader.c',
  'rs-chrome-samples.c',
  'rs-chrome-slices.c',
  'rs-chrome-writer.c',
  'rs-folded-reader.c',
  'rs-folded-writer.c',
  'rs-import.c',
  'rs-losses.c',
  'rs-perf-chain.c',
  'rs-perf-data.c',
  'rs-perf-line.c',
  'rs-perf-script.c',
  'rs-pprof-reader.c',
  'rs-pprof-writer.c',
  'rs-svg-writer.c',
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

formats_sources += custom_target('pprof',
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

formats_deps = [
  model_dep,
  dependency('json-glib-1.0'),
  dependency('libisal'),
  dependency('libprotobuf-c'),
  dependency('libzstd'),
]

formats_dep = declare_dependency(
  link_with: static_library('formats', formats_sources, dependencies: formats_deps),
  dependencies: formats_deps,
)
