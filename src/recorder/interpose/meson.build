recorder_sources += files(
  'rs-exec.c',
  'rs-file-io.c',
  'rs-late-glib.c',
  'rs-limits.c',
  'rs-old-signal-calls.c',
  'rs-sandbox.c',
  'rs-shell.c',
  'rs-signal-waits.c',
  'rs-syscall.c',
)
