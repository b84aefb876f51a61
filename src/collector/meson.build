subdir('unwind')
