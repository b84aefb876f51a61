app_sources += files(
  'rs-action-row.c',
  'rs-histogram.c',
  'rs-labels.c',
  'rs-palette.c',
  'rs-picture.c',
  'rs-pixel-grid.c',
  'rs-settings.c',
  'rs-summary-row.c',
  'rs-tip.c',
)
