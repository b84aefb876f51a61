collector_sources += files('rs-perl.c')
