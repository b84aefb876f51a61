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

app_sources = files(
  'rs-application.c',
  'rs-copy-actions.c',
  'rs-export-window.c',
  'rs-info-window.c',
  'rs-past-runs.c',
  'rs-start-page.c',
  'rs-window-again.c',
  'rs-window-compare.c',
  'rs-window-open.c',
  'rs-window-record.c',
  'rs-window-save.c',
  'rs-window.c',
)
subdir('widgets')
subdir('document')
subdir('chart')
subdir('table')
subdir('stacks')
subdir('markers')
subdir('timeline')
subdir('listings')
subdir('workspace')
subdir('recording')

app_deps = [toolkit_dep, collector_dep, formats_dep, symbols_dep]
app_lib = static_library('ringside-app', app_sources, app_resources,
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
