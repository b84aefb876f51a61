test_support_dep = declare_dependency(
  link_with: static_library('test-support', 'rs-test-command.c', 'rs-test-markers.c', 'rs-test-pprof.c', 'rs-test-profiles.c', 'rs-test-story.c', dependencies: model_dep),
  include_directories: include_directories('.'),
  dependencies: model_dep,
)

generate_profile = executable('generate-profile', 'generate-profile.c',
                              dependencies: [test_support_dep, formats_dep])
