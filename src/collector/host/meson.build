collector_sources += files(
  'rs-command-input.c',
  'rs-launch.c',
  'rs-paths.c',
  'rs-permission-hint.c',
  'rs-proc.c',
  'rs-record-options.c',
  'rs-remote-command.c',
  'rs-trace-options.c',
)
