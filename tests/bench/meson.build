executable('marker-queries', 'marker-queries.c', dependencies: formats_dep)
executable('load-profile', 'load-profile.c', dependencies: formats_dep)
if get_option('gui')
  executable('drive-viewer', 'drive-viewer.c', dependencies: test_window_dep)
endif
