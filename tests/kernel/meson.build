kernel_programs = [
  executable('calls', 'programs/calls.c', kwargs: recorded_options),
  executable('family', 'programs/family.c', kwargs: recorded_options),
  executable('family_static', 'programs/family.c', link_args: '-static', kwargs: recorded_options),
  executable('faults', 'programs/faults.c', kwargs: recorded_options),
]

foreach name : ['event-weights', 'syscalls', 'usage']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: recording_test_dep),
       suite: 'kernel', depends: [recording_needs, kernel_programs], kwargs: test_options)
endforeach
