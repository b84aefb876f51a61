executable('marker-queries', 'marker-queries.c', dependencies: model_dep)
