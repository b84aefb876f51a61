# The unwinder's file is part of its library.
collector_sources += files(
  'rs-call-sites-' + processor + '.c',
  'rs-call-sites.c',
  'rs-hotspot-' + processor + '.c',
  'rs-system-calls-' + processor + '.c',
  'rs-system-calls.c',
  'rs-tracee-' + processor + '.c',
  'rs-tracee.c',
)
