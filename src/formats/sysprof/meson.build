formats_sources += files(
  'rs-sysprof-symbols.c',
  'rs-sysprof.c',
)
