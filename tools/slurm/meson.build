if not meson.get_compiler('c').has_header('slurm/spank.h', required: get_option('slurm'))
  subdir_done()
endif

# With the library inside, Slurm's commands and daemons need no search path for it, and see none of its symbols.
shared_module('spank_roux', 'pack.c', 'plugin.c', 'unpack.c',
  name_prefix: '',
  c_args: '-D_GNU_SOURCE',
  dependencies: roux_static_dep,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--gc-sections'],
  install: true,
  install_dir: get_option('libdir') / 'slurm',
)
