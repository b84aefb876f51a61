model_sources += files(
  'rs-comparison.c',
  'rs-copy-events.c',
  'rs-difference.c',
  'rs-excerpt.c',
  'rs-sharing-names.c',
  'rs-sharing.c',
  'rs-summary-caveats.c',
  'rs-summary-events.c',
  'rs-summary-functions.c',
  'rs-summary-memory.c',
  'rs-summary-time.c',
  'rs-summary.c',
)
