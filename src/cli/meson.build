cli_lib = static_library('ringside-cli', 'rs-cli.c', 'rs-out-of-memory.c', 'rs-subject.c', dependencies: collector_dep)

cli_sources = files(
  'main.c',
  'rs-convert-command.c',
  'rs-diff-command.c',
  'rs-diff-output.c',
  'rs-diff-sides.c',
  'rs-filter-options.c',
  'rs-print.c',
  'rs-record-command.c',
  'rs-repeat-input.c',
  'rs-repeat-runner.c',
  'rs-repeat.c',
  'rs-report-command.c',
  'rs-report-events.c',
  'rs-report-function.c',
  'rs-report-instructions.c',
  'rs-report-json.c',
  'rs-report-processes.c',
  'rs-report-text.c',
  'rs-report-waits.c',
  'rs-report.c',
)

ringside_exe = executable('ringside', cli_sources, link_with: cli_lib, dependencies: collector_dep, install: true)
query_exe = executable('ringside-query', 'rs-query-main.c', 'rs-query-output.c', link_with: cli_lib,
                       dependencies: [collector_dep, sql_dep], install: true, install_dir: pkglibdir)
