collector_sources += files(
  'rs-hotspot-code.c',
  'rs-hotspot-counters.c',
  'rs-hotspot-epoch.c',
  'rs-hotspot-frames.c',
  'rs-hotspot-layout.c',
  'rs-hotspot-methods.c',
  'rs-hotspot-monitors.c',
  'rs-hotspot-pauses.c',
  'rs-hotspot-scopes.c',
  'rs-hotspot-threads.c',
  'rs-hotspot.c',
)
