app_sources += files(
  'rs-action-row.c',
  'rs-histogram.c',
  'rs-labels.c',
  'rs-palette.c',
  'rs-picture.c',
  'rs-settings.c',
  'rs-tip.c',
)
