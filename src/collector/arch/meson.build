# The unwinder's file is part of its library.
collector_sources += files(
  'rs-call-sites-x86-64.c',
  'rs-system-calls-x86-64.c',
  'rs-tracee-x86-64.c',
)
