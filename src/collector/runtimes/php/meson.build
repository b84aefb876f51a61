collector_sources += files('rs-php.c')
