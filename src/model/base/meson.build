model_sources += files(
  'rs-column-memory.c',
  'rs-columns.c',
  'rs-i18n.c',
  'rs-json-tree.c',
  'rs-parallel.c',
  'rs-preorder.c',
  'rs-row-index.c',
  'rs-sparse.c',
  'rs-spreadsheet.c',
  'rs-units.c',
)
