lock_sources = files('lock.cpp', 'lock_file.cpp')
