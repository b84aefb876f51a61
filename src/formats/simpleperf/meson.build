formats_sources += files('rs-simpleperf.c')
