#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "support.hpp"

namespace roux::testing {

Catalog catalog_of(std::vector<FileText> files) {
  static const Catalog shipped({.roots = {ROUX_EMPTY_ROOT}, .use_environment = false, .snapshot = false});
  files.push_back({"plain.toml", "kind = 'base'\n[overrides]\n" + std::string(any_class)});
  return shipped.with_first_root(".", files);
}

Config resolve_texts(const std::vector<std::string>& texts, Request request) {
  std::vector<FileText> files;
  files.reserve(texts.size());
  for (const std::string& text : texts)
    files.push_back({std::string(1, static_cast<char>('a' + files.size())) + ".toml", text});
  request.check = false;
  return catalog_of(files).resolve("a", request);
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string repeated;
  for (std::size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

}  // namespace roux::testing
