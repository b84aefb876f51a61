collector_sources += files(
  'rs-perf-event.c',
  'rs-ptrace-sampler.c',
  'rs-samplers.c',
)
