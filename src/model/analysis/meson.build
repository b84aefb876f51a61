model_sources += files(
  'rs-comparison.c',
  'rs-difference.c',
  'rs-excerpt.c',
  'rs-stalls.c',
  'rs-summary-events.c',
  'rs-summary-functions.c',
  'rs-summary-time.c',
  'rs-summary.c',
)
