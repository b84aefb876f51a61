app_sources += files(
  'rs-table-header.c',
  'rs-table-input.c',
  'rs-table-row.c',
  'rs-table-text.c',
  'rs-table-view.c',
)
