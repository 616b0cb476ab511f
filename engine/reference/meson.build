reference_sources = files(
  'facts.cpp', 'graph.cpp', 'json_schema.cpp', 'markdown.cpp', 'subgraph.cpp', 'text.cpp',
)
