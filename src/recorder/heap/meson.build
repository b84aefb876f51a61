companion_libs += shared_library('ringside-allocations', 'rs-allocations.c', kwargs: companion_options)
