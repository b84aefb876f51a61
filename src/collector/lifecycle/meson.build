collector_sources += files(
  'rs-absences.c',
  'rs-discovery.c',
  'rs-lifecycle.c',
  'rs-program.c',
  'rs-run-facts.c',
  'rs-session-reader.c',
  'rs-slot-reader.c',
)
