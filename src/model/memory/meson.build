model_sources += files(
  'rs-allocation-weights.c',
  'rs-allocator-frames.c',
  'rs-counter-peak.c',
  'rs-heap-history.c',
  'rs-heap-peak.c',
)
