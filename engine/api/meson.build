# A build folder gets a link to the checkout's catalogue, beside the command.
run_command('ln', '-sfn', meson.project_source_root() / 'recipes.d', meson.project_build_root() / 'recipes.d', check: true)

configure_file(
  input: 'build_config.hpp.in',
  output: 'build_config.hpp',
  configuration: {'VERSION': meson.project_version(), 'CATALOG_PLACES': '"recipes.d", "../recipes.d"'},
)

api_sources = files(
  'catalog.cpp', 'config.cpp', 'explain.cpp', 'explain_render.cpp', 'filter.cpp', 'recipes.cpp', 'shipped.cpp',
  'snapshot.cpp',
)
