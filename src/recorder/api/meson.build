recorder_sources += files(
  'rs-api-control.c',
  'rs-api-heap.c',
  'rs-api-markers.c',
  'rs-api-save.c',
  'rs-ask.c',
  'rs-own-collector.c',
  'rs-scopes.c',
  'rs-scripts.c',
  'rs-start-tasks.c',
)
