
foreach name : ['marker-lanes', 'marker-queries', 'marker-text']
  test(name, executable('test-' + name, 'test-' + name + '.c', 'marker-fixture.c', dependencies: model_dep),
       suite: 'model', kwargs: test_options)
endforeach
