public_includes = include_directories('include')
engine_includes = [public_includes, include_directories('.')]

header_libraries = []
foreach name : ['tomlplusplus', 'fmt', 'libxxhash', 'boost', 'yaml-0.1']
  header_libraries += dependency(name, include_type: 'system').partial_dependency(includes: true)
endforeach
yaml = dependency('yaml-0.1')
threads = dependency('threads')

# What the schema compiler shares with the engine.
foundation = static_library('roux-foundation',
  'core/diagnostics.cpp', 'core/fmt.cpp', 'core/json.cpp', 'core/origin.cpp', 'core/output.cpp', 'core/render.cpp', 'core/text.cpp',
  'core/secrets.cpp', 'core/values.cpp',
  'source/files.cpp', 'source/listings.cpp', 'source/node.cpp', 'source/toml.cpp', 'source/toml_guard.cpp',
  'formula/evaluator.cpp', 'formula/functions.cpp', 'formula/layout.cpp', 'formula/lexer.cpp', 'formula/operators.cpp',
  'formula/parser.cpp', 'formula/workspace.cpp',
  'schema/names.cpp', 'schema/schema.cpp', 'schema/sources.cpp', 'schema/types.cpp',
  include_directories: engine_includes,
  dependencies: header_libraries,
  gnu_symbol_visibility: 'inlineshidden',
)

schema_compiler = executable('roux-compile-schema',
  'schema/compiler/load_keys.cpp', 'schema/compiler/load_logic.cpp', 'schema/compiler/loader.cpp',
  'schema/compiler/main.cpp', 'schema/compiler/print.cpp',
  include_directories: engine_includes,
  dependencies: header_libraries,
  link_with: foundation,
)

compiled_schema = custom_target('compiled-schema',
  output: 'compiled_schema.cpp',
  depfile: 'compiled_schema.d',
  command: [schema_compiler, meson.project_source_root() / 'schema', '@OUTPUT@', '@DEPFILE@'],
)

listing_recorder = executable('roux-record-listings', 'source/recorder/main.cpp',
  include_directories: engine_includes,
  link_with: foundation,
)

subdir('diff')
subdir('job')
subdir('lock')
subdir('reference')
subdir('api')
subdir('c')

engine = static_library('roux-engine',
  compiled_schema,
  'source/yaml.cpp', 'source/yaml_scalar.cpp',
  'catalog/bridge_file.cpp', 'catalog/graph.cpp', 'catalog/locate.cpp', 'catalog/plan.cpp', 'catalog/recipe_file.cpp',
  'catalog/links.cpp', 'catalog/replaceable.cpp', 'catalog/shortcuts.cpp', 'catalog/written_keys.cpp',
  'catalog/request.cpp', 'catalog/root.cpp', 'catalog/writes.cpp',
  'resolve/alias.cpp', 'resolve/draft.cpp', 'resolve/resolve.cpp', 'resolve/resolved.cpp', 'resolve/resolver.cpp',
  'resolve/conditions.cpp', 'resolve/tasks.cpp',
  'check/check.cpp', 'check/describe.cpp', 'check/effective.cpp', 'check/lints.cpp', 'check/overrides.cpp',
  'check/labels.cpp', 'check/lost_settings.cpp', 'check/unread_params.cpp', 'check/suggest.cpp',
  'emit/bridge.cpp', 'emit/json.cpp', 'emit/recipe.cpp', 'emit/yaml.cpp',
  diff_sources, job_sources, lock_sources, reference_sources, api_sources, c_sources,
  include_directories: engine_includes,
  dependencies: header_libraries,
  link_whole: foundation,
  gnu_symbol_visibility: 'inlineshidden',
)

if not wheel
  subdir('c/library')
endif
