formats_sources += files(
  'rs-call-balance.c',
  'rs-call-cycles.c',
  'rs-call-graph.c',
  'rs-call-unfolding.c',
  'rs-callgrind.c',
  'rs-marshal.c',
  'rs-pstats.c',
)
