# Only its headers: rs-capstone.c loads the library.
cc.check_header('capstone/capstone.h', required: true)

symbols_deps = [
  model_dep,
  dependency('libdw'),
  dependency('libelf'),
  dependency('libdeflate'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('dl'),
  cc.find_library('iberty'),
]

symbols_sources = files(
  'rs-address-space.c',
  'rs-background-load.c',
  'rs-build-id.c',
  'rs-capstone.c',
  'rs-code-map.c',
  'rs-debug-file.c',
  'rs-deferred-inlines.c',
  'rs-demangle.c',
  'rs-download.c',
  'rs-dwarf-package.c',
  'rs-dwarf-reader.c',
  'rs-dwarf-scopes.c',
  'rs-dwarf.c',
  'rs-elf.c',
  'rs-extents.c',
  'rs-fde-table.c',
  'rs-file-map.c',
  'rs-go-table.c',
  'rs-isa-' + processor + '.c',
  'rs-jit-map.c',
  'rs-kernel-symbols.c',
  'rs-late-names.c',
  'rs-location.c',
  'rs-module.c',
  'rs-moved-text.c',
  'rs-symbol-table.c',
  'rs-symbolicate.c',
  'rs-symbolizer.c',
)

symbols_dep = declare_dependency(
  link_with: static_library('symbols', symbols_sources, dependencies: symbols_deps),
  dependencies: symbols_deps,
)
