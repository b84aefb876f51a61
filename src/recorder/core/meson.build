recorder_sources += files(
  'rs-emit.c',
  'rs-modules.c',
  'rs-names.c',
  'rs-process.c',
  'rs-real.c',
  'rs-sampler.c',
  'rs-signals.c',
  'rs-thread.c',
)
