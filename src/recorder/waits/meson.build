recorder_sources += files(
  'rs-endpoints.c',
  'rs-streams.c',
  'rs-timed-wait.c',
  'rs-transfers.c',
  'rs-wait-hooks.c',
  'rs-wait-stacks.c',
  'rs-wakes.c',
)
