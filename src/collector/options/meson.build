collector_sources += files(
  'rs-record-options.c',
  'rs-trace-options.c',
  'rs-value-spec.c',
)
