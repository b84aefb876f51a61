cli_sources = files(
  'main.c',
  'rs-cli.c',
  'rs-convert-command.c',
  'rs-diff-command.c',
  'rs-diff-output.c',
  'rs-diff-sides.c',
  'rs-filter-options.c',
  'rs-out-of-memory.c',
  'rs-print.c',
  'rs-record-command.c',
  'rs-repeat-input.c',
  'rs-repeat-runner.c',
  'rs-repeat.c',
  'rs-report-command.c',
  'rs-report-json.c',
  'rs-report-processes.c',
  'rs-report-text.c',
  'rs-report-waits.c',
  'rs-report.c',
  'rs-subject.c',
)

ringside_exe = executable('ringside', cli_sources, dependencies: [collector_dep], install: true)
