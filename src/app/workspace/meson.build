app_sources += files(
  'rs-loader.c',
  'rs-navigation-bar.c',
  'rs-page-registry.c',
  'rs-page-tabs.c',
  'rs-status-bar.c',
  'rs-summary-page.c',
  'rs-symbol-download.c',
  'rs-workspace-actions.c',
  'rs-workspace.c',
)
