# Needs clang, and an engine built with -fsanitize=fuzzer-no-link; see `run`.
executable('fuzz', 'fuzz.cpp',
  include_directories: engine_includes,
  dependencies: [yaml, threads],
  link_with: engine,
  link_args: '-fsanitize=fuzzer',
)
