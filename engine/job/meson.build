job_sources = files('shape.cpp', 'terms.cpp')
