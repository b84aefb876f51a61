recorder_sources += files(
  'rs-exec.c',
  'rs-file-io.c',
  'rs-late-glib.c',
  'rs-limits.c',
  'rs-seccomp.c',
  'rs-shell.c',
)
