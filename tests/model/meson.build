
foreach name : ['marker-lanes', 'marker-queries', 'marker-text', 'summary']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
       suite: 'model', kwargs: test_options)
endforeach

foreach name : ['builder', 'call-tree', 'comparison', 'stack-weights']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
       suite: 'model', kwargs: test_options)
endforeach

foreach name : ['flame-layout', 'function-costs', 'stack-lanes']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
       suite: 'model', kwargs: test_options)
endforeach

test('timeline', executable('test-timeline', 'test-timeline.c', dependencies: test_support_dep),
     suite: 'model', kwargs: test_options)
