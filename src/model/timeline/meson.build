model_sources += files(
  'rs-activity-index.c',
  'rs-jobs.c',
  'rs-sample-runs.c',
  'rs-series.c',
  'rs-stack-lanes.c',
  'rs-thread-load.c',
  'rs-tracks.c',
)
