formats_sources += files('rs-speedscope.c')
