cli_sources = files(
  '../collector/rs-paths.c',
  'main.c',
  'rs-cli.c',
  'rs-convert-command.c',
  'rs-filter-options.c',
  'rs-report-command.c',
  'rs-report-json.c',
  'rs-report-summary.c',
  'rs-report-text.c',
  'rs-report.c',
  'rs-subject.c',
)

ringside_exe = executable('ringside', cli_sources, dependencies: [formats_dep], install: true)
