foreach name : ['builder', 'call-tree', 'critical-path', 'flame-layout', 'function-costs', 'marker-lanes',
                'marker-queries', 'marker-text', 'stack-lanes', 'stack-weights', 'summary', 'timeline', 'why']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
       suite: 'model', kwargs: test_options)
endforeach
