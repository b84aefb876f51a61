collector_sources += files(
  'rs-capture-series.c',
  'rs-flight-buffer.c',
  'rs-live-profile.c',
  'rs-output.c',
  'rs-row-reuse.c',
  'rs-script-tiers.c',
  'rs-sink.c',
)
