reference_sources = files(
  'facts.cpp', 'graph.cpp', 'json_schema.cpp', 'markdown.cpp', 'text.cpp',
)
