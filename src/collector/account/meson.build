collector_sources += files(
  'rs-aliasing-by-probes.c',
  'rs-aliasing-by-waits.c',
  'rs-ledger.c',
  'rs-recent-map.c',
  'rs-sample-weights.c',
)
