subdir('events')
subdir('calls')
subdir('unwind')

collector_sources = files(
  'rs-cadence.c',
  'rs-capture-series.c',
  'rs-collector-loop.c',
  'rs-collector.c',
  'rs-command-input.c',
  'rs-control.c',
  'rs-elsewhere.c',
  'rs-history.c',
  'rs-image.c',
  'rs-launch.c',
  'rs-ledger.c',
  'rs-live-process.c',
  'rs-live-thread.c',
  'rs-markers.c',
  'rs-output.c',
  'rs-paths.c',
  'rs-perf.c',
  'rs-phase-check.c',
  'rs-pool.c',
  'rs-preload.c',
  'rs-proc.c',
  'rs-record-options.c',
  'rs-recycler.c',
  'rs-refusal.c',
  'rs-relay.c',
  'rs-renewal.c',
  'rs-sink.c',
  'rs-sources.c',
  'rs-thread-rows.c',
  'rs-tracer.c',
  'rs-wait-reasons.c',
)

collector_deps = [formats_dep, math_dep, protocol_dep, unwinder_dep]
collector_lib = static_library('rs-collector', collector_sources, calls_sources, event_sources,
                               dependencies: collector_deps)
collector_dep = declare_dependency(link_with: collector_lib, dependencies: collector_deps)
