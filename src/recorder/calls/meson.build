recorder_sources += files(
  'rs-call-patcher.c',
)
