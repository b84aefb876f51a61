event_sources = files(
  'rs-event-calls.c',
  'rs-event-counters.c',
  'rs-event-drafts.c',
  'rs-event-labels.c',
  'rs-event-markers.c',
  'rs-event-names.c',
  'rs-event-reader.c',
  'rs-event-renewal.c',
  'rs-event-tasks.c',
  'rs-event-types.c',
  'rs-program-events.c',
  'rs-requests.c',
)
