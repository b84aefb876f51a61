formats_sources += files(
  '../rs-readers.c',
  'rs-file-bytes.c',
  'rs-gzip-stream.c',
  'rs-import.c',
  'rs-input.c',
  'rs-json-number.c',
  'rs-json-postpone.c',
  'rs-json-writer.c',
  'rs-json.c',
)
