formats_sources += files(
  'rs-capture-check.c',
  'rs-capture-columns.c',
  'rs-capture-decoder.c',
  'rs-capture-encoder.c',
  'rs-capture-upgrade.c',
)
