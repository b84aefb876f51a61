model_sources += files(
  'rs-comparison-summary.c',
  'rs-comparison.c',
  'rs-difference.c',
  'rs-run-costs.c',
  'rs-weight-comparison.c',
)
