formats_sources += files(
  'rs-perf-chain.c',
  'rs-perf-data.c',
  'rs-perf-events.c',
  'rs-perf-line.c',
  'rs-perf-script.c',
)
