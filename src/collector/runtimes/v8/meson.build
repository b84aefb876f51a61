collector_sources += files(
  'rs-v8-code.c',
  'rs-v8-collections.c',
  'rs-v8-functions.c',
  'rs-v8-heap.c',
  'rs-v8-layout.c',
  'rs-v8-maglev.c',
  'rs-v8.c',
)
