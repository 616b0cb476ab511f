embedding_tests = executable('embedding-tests', 'c_test.cpp', 'host_test.cpp',
  dependencies: [dependency('threads'), roux_dep],
  override_options: ['optimization=0'],
)
test('embedding', embedding_tests, timeout: 600)
