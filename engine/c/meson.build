c_sources = files()
