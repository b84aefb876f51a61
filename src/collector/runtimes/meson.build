collector_sources += files(
  'rs-chain-reader.c',
  'rs-cpython-code.c',
  'rs-cpython-layout.c',
  'rs-cpython-objects.c',
  'rs-cpython-placement.c',
  'rs-cpython.c',
  'rs-exports.c',
  'rs-function-parts.c',
  'rs-runtime.c',
)
