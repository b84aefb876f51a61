collector_sources += files(
  'rs-aliasing-by-probes.c',
  'rs-aliasing-by-waits.c',
  'rs-ledger.c',
  'rs-sample-weights.c',
)
