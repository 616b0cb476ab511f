diff_sources = files('compare.cpp', 'overrides.cpp', 'render.cpp', '../api/diff.cpp', '../api/impact.cpp', '../api/impact_render.cpp')
