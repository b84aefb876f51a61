app_sources += files(
  'rs-minimap.c',
  'rs-ruler.c',
  'rs-track-arrows.c',
  'rs-track-chart.c',
  'rs-track-chooser.c',
  'rs-track-highlight.c',
  'rs-track-list.c',
  'rs-track-painter.c',
  'rs-track-picker.c',
  'rs-track-screenshots.c',
)
