formats_sources += files('rs-dhat.c')
