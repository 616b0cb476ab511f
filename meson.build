project('roux', 'cpp', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'c_std=gnu11', 'optimization=2', 'debug=false', 'warning_level=2',
    'pkgconfig.relocatable=true'],
)

# Designated initialisers leave members at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', '-ffunction-sections', '-fdata-sections', language: 'cpp')
cpp = meson.get_compiler('cpp')
# g++ 12 gives these two for sound uses of std::string.
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', '-Wno-maybe-uninitialized', language: 'cpp')
endif

wheel = get_option('wheel')
shared_data = get_option('datadir') / 'roux'

subdir('engine')

install_subdir('recipes.d', install_dir: shared_data)
install_subdir('schema', install_dir: shared_data)

if meson.is_subproject()
  subdir_done()
endif

subdir('tools/cli')

# Here, so that it is build/roux. Sanitizers need a dynamic program, and some systems lack the static libraries.
static_command = (get_option('static_command') and get_option('b_sanitize') == 'none'
  and cpp.links('int main() {}', args: ['-static', '-lyaml'], name: 'a static program'))
roux_command = executable('roux', cli_sources,
  include_directories: public_includes,
  dependencies: [dependency('CLI11', include_type: 'system'), dependency('yaml-0.1', static: static_command), threads],
  link_with: engine,
  link_args: static_command ? ['-static', '-Wl,--gc-sections'] : [],
  install: true,
)

if get_option('python') or wheel
  subdir('tools/python')
endif
if wheel
  subdir_done()
endif

subdir('tools/slurm')
if get_option('tests')
  subdir('tests')
endif
if get_option('fuzz')
  subdir('tests/fuzz')
endif
if get_option('bench')
  subdir('tools/bench')
endif
