detour_sources = {'x86-64': ['rs-detour-x86-64.c', 'rs-instruction-x86-64.c'], 'arm64': 'rs-detour-arm64.c'}

companion_libs += shared_library('ringside-allocations',
  'rs-allocator-calls.c',
  'rs-frame-rule.c',
  'rs-heap-sampler.c',
  'rs-heap-sites.c',
  'rs-linked-allocators.c',
  'rs-malloc.c',
  'rs-mmap.c',
  'rs-python-frames.c',
  'rs-python-heap.c',
  'rs-reported-blocks.c',
  'rs-return-chain.c',
  'rs-sent-stack.c',
  detour_sources[processor],
  kwargs: companion_options,
)
