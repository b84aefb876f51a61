executable('marker-queries', 'marker-queries.c', dependencies: formats_dep)
