subdir('roux')
