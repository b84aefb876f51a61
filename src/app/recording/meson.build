app_sources += files(
  'rs-console.c',
  'rs-recording.c',
  'rs-run-config.c',
  'rs-target-picker.c',
  'rs-unsaved-recording.c',
)
