collector_sources += files(
  'rs-perf-event.c',
  'rs-ptrace-sampler.c',
  'rs-safe-stop.c',
  'rs-sampler-policy.c',
  'rs-sampler-warnings.c',
  'rs-samplers.c',
  'rs-stack-probe.c',
  'rs-thread-poller.c',
  'rs-thread-sampler.c',
  'rs-thread-samples.c',
  'rs-thread-stacks.c',
  'rs-wait-reasons.c',
)
