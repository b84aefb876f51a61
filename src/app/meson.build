gnome = import('gnome')

toolkit_dep = declare_dependency(
  compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
    '-DGTK_SOURCE_VERSION_MIN_REQUIRED=GTK_SOURCE_VERSION_5_6',
    '-DGTK_SOURCE_VERSION_MAX_ALLOWED=GTK_SOURCE_VERSION_5_6',
  ],
  dependencies: [
    dependency('gtk4', version: '>= 4.8', include_type: 'system'),
    dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    dependency('gtksourceview-5', include_type: 'system'),
  ],
)

app_resources = gnome.compile_resources('rs-resources', '../../ui/ringside.gresource.xml',
  source_dir: '../../ui',
  c_name: 'rs',
)

frame_sources = files(
  'rs-application.c',
  'rs-chart-input.c',
  'rs-chart.c',
  'rs-console.c',
  'rs-document-results.c',
  'rs-document-selection.c',
  'rs-document.c',
  'rs-draft.c',
  'rs-empty-page.c',
  'rs-export-window.c',
  'rs-filter-bar.c',
  'rs-info-window.c',
  'rs-labels.c',
  'rs-loader.c',
  'rs-minimap.c',
  'rs-navigation-bar.c',
  'rs-page-tabs.c',
  'rs-pages.c',
  'rs-palette.c',
  'rs-plan.c',
  'rs-raster.c',
  'rs-recording.c',
  'rs-ruler.c',
  'rs-selection-menu.c',
  'rs-settings.c',
  'rs-start-page.c',
  'rs-status-bar.c',
  'rs-target-picker.c',
  'rs-tip.c',
  'rs-track-arrows.c',
  'rs-track-chart.c',
  'rs-track-chooser.c',
  'rs-track-highlight.c',
  'rs-track-list.c',
  'rs-track-painter.c',
  'rs-track-picker.c',
  'rs-track-screenshots.c',
  'rs-view-state.c',
  'rs-view.c',
  'rs-window-open.c',
  'rs-window-record.c',
  'rs-window-save.c',
  'rs-window.c',
  'rs-workspace-actions.c',
  'rs-workspace.c',
)

stack_view_sources = files(
  'rs-box-painter.c',
  'rs-cost-gutter.c',
  'rs-entry-columns.c',
  'rs-entry.c',
  'rs-flame-graph.c',
  'rs-function-details.c',
  'rs-function-facts.c',
  'rs-function-table.c',
  'rs-functions-page.c',
  'rs-node-entries.c',
  'rs-source-pane.c',
  'rs-stack-chart-paint.c',
  'rs-stack-chart.c',
  'rs-stack-navigation.c',
  'rs-table-header.c',
  'rs-table-input.c',
  'rs-table-row.c',
  'rs-table-view.c',
  'rs-tree-page.c',
  'rs-window-compare.c',
  'rs-worker.c',
)

marker_view_sources = files(
  'rs-chain-chart.c',
  'rs-chart-pane.c',
  'rs-histogram.c',
  'rs-list-pane.c',
  'rs-marker-chart-paint.c',
  'rs-marker-chart.c',
  'rs-marker-details.c',
  'rs-marker-look.c',
  'rs-marker-page.c',
  'rs-marker-pane.c',
  'rs-proof.c',
  'rs-stats-pane.c',
  'rs-summary-page.c',
)

app_deps = [toolkit_dep, collector_dep, formats_dep, symbols_dep]
app_lib = static_library('ringside-app', frame_sources, stack_view_sources, marker_view_sources, app_resources,
  include_directories: src_include,
  dependencies: app_deps,
)
app_dep = declare_dependency(link_with: app_lib, dependencies: app_deps)

viewer_exe = executable('ringside-viewer', 'main.c', dependencies: app_dep, install: true, install_dir: pkglibdir)

# The viewer reads the schema that lies beside it.
settings_schema = files('../../data' / app_id + '.gschema.xml')
compiled_schema = custom_target(
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '--targetdir', '@OUTDIR@',
            meson.project_source_root() / 'data'],
  depend_files: settings_schema,
  build_by_default: true,
  install: true,
  install_dir: pkglibdir,
)
