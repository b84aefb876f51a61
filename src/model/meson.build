model_sources = files(
  'rs-breakdown.c',
  'rs-builder-events.c',
  'rs-builder.c',
  'rs-call-paths.c',
  'rs-call-search.c',
  'rs-call-stats.c',
  'rs-call-tree.c',
  'rs-flame-layout.c',
  'rs-function-list.c',
  'rs-line-costs.c',
  'rs-preorder.c',
  'rs-profile-lookup.c',
  'rs-profile.c',
  'rs-row-index.c',
  'rs-sample-runs.c',
  'rs-sparse.c',
  'rs-stack-lanes.c',
  'rs-stack-weights.c',
  'rs-table.c',
  'rs-tables.c',
  'rs-transforms.c',
  'rs-units.c',
  'rs-weighed-paths.c',
)

model_deps = [glib_dep, gio_dep, math_dep]
model_lib = static_library('ringside-model', model_sources, include_directories: src_include,
                           dependencies: model_deps)
model_dep = declare_dependency(link_with: model_lib, include_directories: src_include, dependencies: model_deps)
