formats_sources += files(
  'rs-jfr-constants.c',
  'rs-jfr-events.c',
  'rs-jfr-metadata.c',
  'rs-jfr-values.c',
  'rs-jfr.c',
)
