recorder_sources += files(
  'rs-dispatch-births.c',
  'rs-dispatch-exec.c',
  'rs-dispatch-signals.c',
  'rs-dispatch.c',
  'rs-slow-syscalls.c',
  'rs-tally.c',
  'rs-traps-' + processor + '.c',
)
