#include "catalog/prebuilt.hpp"

#include <algorithm>

#include "source/packed.hpp"
#include "source/paths.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

const PrebuiltFile* find_prebuilt(std::string_view name) {
  const auto files = prebuilt_files();
  const auto found = std::ranges::lower_bound(files, name, {}, &PrebuiltFile::name);
  return found != files.end() && found->name == name ? &*found : nullptr;
}

}  // namespace

std::string_view prebuilt_path(std::string_view name) {
  const PrebuiltFile* file = find_prebuilt(name);
  return file == nullptr ? std::string_view() : file->path;
}

Node parse_recipe_file(const Source& source, Arena& values, Arena& nodes) {
  const PrebuiltFile* file = find_prebuilt(stem_of(source.path));
  if (file != nullptr && file->digest == digest_of(source.text)) return unpack(file->packed, source, values, nodes);
  return parse_toml(source, values, nodes);
}

}  // namespace roux
