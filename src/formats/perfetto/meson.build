formats_sources += files(
  'rs-perfetto-clocks.c',
  'rs-perfetto-events.c',
  'rs-perfetto-fields.c',
  'rs-perfetto-kernel.c',
  'rs-perfetto-samples.c',
  'rs-perfetto-slices.c',
  'rs-perfetto-states.c',
  'rs-perfetto-tracks.c',
  'rs-perfetto.c',
)
