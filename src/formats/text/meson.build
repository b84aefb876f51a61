formats_sources += files(
  'rs-folded-reader.c',
  'rs-folded-writer.c',
  'rs-svg-writer.c',
)
