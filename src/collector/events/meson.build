collector_sources += files(
  'rs-event-calls.c',
  'rs-event-compaction.c',
  'rs-event-counters.c',
  'rs-event-labels.c',
  'rs-event-markers.c',
  'rs-event-names.c',
  'rs-event-reader.c',
  'rs-event-tasks.c',
  'rs-event-types.c',
  'rs-pending-markers.c',
  'rs-program-events.c',
  'rs-recording-facts.c',
)
