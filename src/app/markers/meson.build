app_sources += files(
  'rs-chain-chart.c',
  'rs-marker-chart-paint.c',
  'rs-marker-chart-pane.c',
  'rs-marker-chart.c',
  'rs-marker-details.c',
  'rs-marker-list-pane.c',
  'rs-marker-look.c',
  'rs-marker-page.c',
  'rs-marker-pane.c',
  'rs-marker-stats-pane.c',
  'rs-wait-look.c',
)
