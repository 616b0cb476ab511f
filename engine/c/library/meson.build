# libroux, shared and static, from the objects of `engine`.

sealed = custom_target('sealed-engine',
  input: [engine, 'api.symbols'],
  output: 'roux.o',
  command: [find_program('seal'), '@INPUT@', '@OUTPUT@', find_program('objcopy'), cpp.cmd_array()],
)

# Until 1.0, each minor version may change the ABI.
version_parts = meson.project_version().split('.')
shared_roux = shared_library('roux', sealed,
  dependencies: [yaml, threads],
  link_language: 'cpp',
  link_args: ['-Wl,--gc-sections', '-Wl,--version-script=' + meson.current_source_dir() / 'roux.map'],
  link_depends: 'roux.map',
  version: meson.project_version(),
  soversion: version_parts[0] + '.' + version_parts[1],
  install: true,
)
static_roux = static_library('roux', sealed, link_language: 'cpp', install: true)

# A C program's linker does not add these.
cpp_runtime = ['-lstdc++', '-lm']

roux_dep = declare_dependency(include_directories: public_includes, link_with: shared_roux)
roux_static_dep = declare_dependency(
  include_directories: public_includes,
  link_with: static_roux,
  link_args: cpp_runtime,
  dependencies: [yaml, threads],
)

# The first also answers a dependency('roux') that does not say which it wants.
foreach static : get_option('default_library') == 'static' ? [true, false] : [false, true]
  meson.override_dependency('roux', static ? roux_static_dep : roux_dep, static: static)
endforeach

install_subdir(meson.project_source_root() / 'engine/include/roux', install_dir: get_option('includedir'))

import('pkgconfig').generate(shared_roux,
  description: 'Resolves training recipes into configs for Megatron-Bridge',
  libraries_private: [yaml, threads, cpp_runtime],
  variables: {'catalog': '${prefix}' / shared_data / 'recipes.d'},
)
