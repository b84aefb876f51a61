app_sources += files(
  'rs-chart-input.c',
  'rs-chart.c',
  'rs-gaps.c',
  'rs-raster.c',
)
