recorder_sources += files(
  'rs-call-patcher.c',
  'rs-call-samples.c',
)
