project('roux', 'cpp', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'c_std=gnu11', 'optimization=2', 'debug=false', 'warning_level=2'],
)

# Designated initialisers leave members at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', '-ffunction-sections', '-fdata-sections', language: 'cpp')
cpp = meson.get_compiler('cpp')
# g++ 12 gives these two for sound uses of std::string.
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', '-Wno-maybe-uninitialized', language: 'cpp')
endif

subdir('engine')
subdir('tools/cli')

# Here, so that it is build/roux. Linked statically, it starts in a third of the time.
static_command = get_option('b_sanitize') == 'none'
roux_command = executable('roux', cli_sources,
  include_directories: public_includes,
  dependencies: [dependency('CLI11', include_type: 'system'), dependency('yaml-0.1', static: static_command), threads],
  link_with: engine,
  link_args: static_command ? ['-static', '-Wl,--gc-sections'] : [],
)

subdir('tools/slurm')
subdir('tests')
