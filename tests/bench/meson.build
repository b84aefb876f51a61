executable('marker-queries', 'marker-queries.c', dependencies: formats_dep)
executable('load-profile', 'load-profile.c', dependencies: formats_dep)
