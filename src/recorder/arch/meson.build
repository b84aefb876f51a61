recorder_sources += files(
  'rs-x86-64-gate.S',
  'rs-x86-64-stubs.c',
  'rs-x86-64-trampoline.S',
)
