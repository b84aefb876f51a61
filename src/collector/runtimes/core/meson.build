collector_sources += files(
  'rs-chain-reader.c',
  'rs-exports.c',
  'rs-function-parts.c',
  'rs-pause-tally.c',
  'rs-runtime.c',
  'rs-searching-stepper.c',
  'rs-site-lister.c',
)
