collector_sources += files(
  'rs-command-input.c',
  'rs-descriptors.c',
  'rs-launch.c',
  'rs-paths.c',
  'rs-permission-hint.c',
  'rs-proc.c',
  'rs-remote-command.c',
  'rs-signal-inbox.c',
  'rs-targets.c',
)
