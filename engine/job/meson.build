job_sources = files()
