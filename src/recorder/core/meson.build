recorder_sources += files(
  'rs-emit.c',
  'rs-go.c',
  'rs-modules.c',
  'rs-names.c',
  'rs-process.c',
  'rs-real.c',
  'rs-recipe.c',
  'rs-sample-signal.c',
  'rs-sampler.c',
  'rs-signal-mask.c',
  'rs-signals.c',
  'rs-thread.c',
)
