collector_sources += files(
  'rs-builtin-markers.c',
  'rs-image.c',
  'rs-live-process.c',
  'rs-live-thread.c',
  'rs-marker-types.c',
  'rs-roster.c',
  'rs-sibling-estimates.c',
  'rs-thread-pauses.c',
  'rs-thread-rows.c',
  'rs-thread-waits.c',
  'rs-unseen-cpu.c',
  'rs-wait-log.c',
)
