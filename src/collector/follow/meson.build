collector_sources += files(
  'rs-builtin-markers.c',
  'rs-image.c',
  'rs-live-process.c',
  'rs-live-thread.c',
  'rs-thread-rows.c',
  'rs-wait-reasons.c',
)
