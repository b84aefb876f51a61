# The unwinder's file is part of its library.
collector_sources += files(
  'rs-system-calls-x86-64.c',
  'rs-tracee-x86-64.c',
)
