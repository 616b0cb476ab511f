# Meson configures again when a file that it has read changes.
configure_file(
  input: 'launcher_source.hpp.in',
  output: 'launcher_source.hpp',
  configuration: {'SOURCE': import('fs').read('../../tools/slurm/launcher.py')},
)

job_sources = files(
  'jobset.cpp', 'launch.cpp', 'launchable.cpp', 'shape.cpp', 'site.cpp', 'site_fields.cpp', 'slurm.cpp', 'terms.cpp',
  'variables.cpp',
)
