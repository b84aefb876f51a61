app_sources += files(
  'rs-console.c',
  'rs-noted-launch.c',
  'rs-recording.c',
  'rs-run-config.c',
  'rs-run-history.c',
  'rs-target-picker.c',
  'rs-unsaved-recording.c',
)
