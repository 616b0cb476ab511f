#include "schema/compiler/loader.hpp"

#include <fmt/core.h>

#include "core/diagnostics.hpp"
#include "core/values.hpp"
#include "source/files.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

const Node& of_kind(const Node& node, Kind kind) {
  if (node.value.kind() != kind) fail(node.origin, fmt::format("expected {}", describe(kind)));
  return node;
}

}  // namespace

SchemaFile SchemaFolder::read(const std::string& path) {
  inputs_.push_back(path);
  Source& source = sources_.emplace_back(Source{path, read_file(path)});
  prepare_text(source);
  return {stem_of(source.path), parse_toml(source, arena_, arena_)};
}

SchemaFile SchemaFolder::file(const std::string& name) { return read(join_path(path_, name)); }

std::vector<SchemaFile> SchemaFolder::files_in(const std::string& folder) {
  std::vector<std::string> paths;
  inputs_.push_back(join_path(path_, folder));
  find_toml_files(inputs_.back(), false,
                  [&](const std::string& in, std::string_view name) { paths.push_back(join_path(in, name)); });
  std::ranges::sort(paths);
  std::vector<SchemaFile> files(paths.size());
  std::ranges::transform(paths, files.begin(), [&](const std::string& path) { return read(path); });
  return files;
}

Fields::Fields(const Node& table, const std::vector<std::string_view>& allowed) : table_(of_kind(table, Kind::table)) {
  for (const Node& field : table.children()) {
    if (std::ranges::find(allowed, field.key) != allowed.end()) continue;
    fail(field.key_origin, fmt::format("unknown field `{}`", field.key), "the fields here are " + join(allowed, ", "));
  }
}

const Node* Fields::find(std::string_view name, Kind kind) const {
  const Node* field = table_.find(name);
  return field == nullptr ? nullptr : &of_kind(*field, kind);
}

const Node& Fields::need(std::string_view name, Kind kind) const {
  const Node* field = find(name, kind);
  if (field == nullptr) fail(table_.key_origin, fmt::format("the field `{}` is missing", name));
  return *field;
}

std::string_view Fields::text(std::string_view name) const {
  const Node* field = find(name, Kind::text);
  return field == nullptr ? "" : field->value.as_text();
}

bool Fields::flag(std::string_view name) const {
  const Node* field = find(name, Kind::boolean);
  return field != nullptr && field->value.as_bool();
}

std::span<const Node> Fields::children(std::string_view name, Kind kind) const {
  const Node* field = find(name, kind);
  return field == nullptr ? std::span<const Node>() : field->children();
}

std::string_view text_of(const Node& node) { return of_kind(node, Kind::text).value.as_text(); }

}  // namespace roux
