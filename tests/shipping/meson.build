shipping_needs = [ringside_exe, recorder_lib, companion_libs, catalogues]
foreach name : ['docs', 'manual', 'setup', 'translation']
  test(name, find_program('test_' + name + '.py'), env: test_env, depends: shipping_needs, protocol: 'tap',
       suite: 'shipping', timeout: 180)
endforeach
