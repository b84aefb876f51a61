formats_sources += files(
  'rs-chrome-event.c',
  'rs-chrome-markers.c',
  'rs-chrome-reader.c',
  'rs-chrome-samples.c',
  'rs-chrome-slices.c',
  'rs-chrome-writer.c',
  'rs-v8-profile.c',
)
