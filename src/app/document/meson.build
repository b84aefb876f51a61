app_sources += files(
  'rs-document-notes.c',
  'rs-document-results.c',
  'rs-document-selection.c',
  'rs-document.c',
  'rs-empty-page.c',
  'rs-selection-menu.c',
  'rs-stack-navigation.c',
  'rs-summary-link.c',
  'rs-view-state.c',
  'rs-view.c',
  'rs-wakers.c',
  'rs-worker.c',
)
