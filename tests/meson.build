# Debian's doctest has no pkg-config file, and CMake is not needed otherwise.
cpp.check_header('doctest/doctest.h', required: true)

subdir('unit')
subdir('embedding')
