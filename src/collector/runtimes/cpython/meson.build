collector_sources += files(
  'rs-cpython-code.c',
  'rs-cpython-layout.c',
  'rs-cpython-objects.c',
  'rs-cpython-pauses.c',
  'rs-cpython-placement.c',
  'rs-cpython.c',
)
