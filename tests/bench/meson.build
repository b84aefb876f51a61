executable('time-queries', 'time-queries.c', dependencies: [formats_dep, test_support_dep])
executable('load-profile', 'load-profile.c', dependencies: formats_dep)
executable('time-keeping', 'time-keeping.c', dependencies: code_dep)
if get_option('gui')
  executable('drive-code-pane', 'drive-code-pane.c', dependencies: test_window_dep)
  executable('drive-viewer', 'drive-viewer.c', dependencies: test_window_dep)
endif
executable('api-costs', 'api-costs.c', include_directories: src_include, dependencies: [recorder_dep, dependency('threads')],
           override_options: ['b_sanitize=none', 'optimization=2'])
executable('locks', 'locks.c', dependencies: dependency('threads'), override_options: ['b_sanitize=none', 'optimization=2'])
