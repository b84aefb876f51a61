recorder_sources += files(
  'rs-exec.c',
  'rs-file-io.c',
  'rs-late-glib.c',
  'rs-limits.c',
  'rs-masked-waits.c',
  'rs-sandbox.c',
  'rs-shell.c',
  'rs-syscall.c',
)
