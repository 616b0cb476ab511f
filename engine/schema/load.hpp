#pragma once

#include <memory>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace roux {

struct SchemaText {
  std::string path;
  std::string text;
  /// Of a root. Its rules cannot be waived.
  bool is_users = false;
};

/// The base with what the files add to it; the base may be empty. A file with a `release` counts only if that is
/// `release`, as does the base's own file for it. Throws roux::Error with all the files' mistakes, or if no file has
/// that release.
std::shared_ptr<const Schema> load_schema(std::shared_ptr<const Schema> base, std::vector<SchemaText> files,
                                          std::string_view release = {});

}  // namespace roux
