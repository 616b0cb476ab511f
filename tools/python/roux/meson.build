python = import('python').find_installation(pure: false)
package_files = ['__init__.py', '_arguments.py', '_catalog.py', '_diagnostics.py', '_native.pyi', '_results.py', 'py.typed']

python.extension_module('_native', 'native.cpp', 'values.cpp',
  include_directories: public_includes,
  dependencies: [python.dependency(), dependency('pybind11', include_type: 'system').partial_dependency(includes: true), yaml, threads],
  link_with: engine,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--gc-sections'],
  install: wheel,
  subdir: 'roux',
)

if wheel
  python.install_sources(package_files, subdir: 'roux')
else
  # So that the package can be imported from the build folder.
  foreach name : package_files
    import('fs').copyfile(name)
  endforeach
endif
