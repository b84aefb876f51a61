collector_sources += files(
  'rs-event-kinds.c',
  'rs-record-options.c',
  'rs-trace-options.c',
  'rs-value-spec.c',
)
