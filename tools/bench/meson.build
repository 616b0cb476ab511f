executable('embedded-cpp', 'embedded.cpp', dependencies: [roux_static_dep, threads])
executable('embedded-c', 'embedded.c', dependencies: roux_static_dep, link_language: 'cpp')
