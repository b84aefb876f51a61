foreach name : ['comparison', 'noise']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: test_support_dep),
       suite: 'compare', kwargs: test_options)
endforeach
test('repeat', executable('test-repeat', 'test-repeat.c', dependencies: [test_support_dep, formats_dep]),
     depends: [recorder_lib, ringside_exe], suite: 'compare', kwargs: test_options)
