subdir('unit')
subdir('embedding')
