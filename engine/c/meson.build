c_sources = files('catalog.cpp', 'config.cpp', 'errors.cpp')
