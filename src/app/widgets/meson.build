app_sources += files(
  'rs-histogram.c',
  'rs-labels.c',
  'rs-palette.c',
  'rs-settings.c',
  'rs-table-header.c',
  'rs-table-input.c',
  'rs-table-row.c',
  'rs-table-view.c',
  'rs-tip.c',
)
