model_sources += files(
  'rs-allocation-weights.c',
)
