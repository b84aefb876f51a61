formats_sources += files(
  'rs-pprof-reader.c',
  'rs-pprof-wire.c',
  'rs-pprof-writer.c',
)

formats_sources += custom_target('pprof',
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
