collector_sources += files(
  'rs-ruby-layout.c',
  'rs-ruby-objects.c',
  'rs-ruby.c',
)
