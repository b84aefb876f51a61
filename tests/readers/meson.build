sample_files_dep = declare_dependency(
  link_with: static_library('sample-files', 'sample-files.c', 'write-call-graphs.c', 'write-jfr.c', 'write-samples.c',
                            dependencies: model_dep),
  include_directories: '.',
  dependencies: model_dep,
)

executable('write-sample', 'write-sample.c', dependencies: sample_files_dep)

foreach name : ['call-graphs', 'perfetto', 'recordings']
  test(name, executable('test-' + name, 'test-' + name + '.c', 'reader-helpers.c', include_directories: '..',
                        dependencies: [import_helpers_dep, sample_files_dep]),
       suite: 'readers', kwargs: test_options)
endforeach
