diff_sources = files('compare.cpp', 'overrides.cpp', 'render.cpp')
