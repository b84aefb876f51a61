collector_sources += files(
  'rs-call-planner.c',
  'rs-call-tracer.c',
  'rs-call-values.c',
)
