app_sources += files(
  'rs-job-chart.c',
  'rs-listing-page.c',
  'rs-listing-table.c',
  'rs-listing.c',
  'rs-process-listings.c',
  'rs-wait-listings.c',
)
