recorder_sources += files(
  'rs-' + processor + '-gate.S',
  'rs-' + processor + '-stubs.c',
  'rs-' + processor + '-trampoline.S',
)
