#pragma once

#include <deque>
#include <initializer_list>
#include <string>
#include <vector>

#include "core/arena.hpp"
#include "schema/schema.hpp"
#include "source/node.hpp"

// Reads schema/ at build time. Mistakes are thrown as roux::Error.
namespace roux {

struct SchemaFile {
  std::string_view stem;
  Node top;
};

/// Owns the files that were read and all that is built from them.
class SchemaFolder {
 public:
  explicit SchemaFolder(std::string path) : path_(std::move(path)) {}

  SchemaFile file(const std::string& name);
  /// Sorted by name.
  std::vector<SchemaFile> files_in(const std::string& folder);
  /// Every file and folder that was read.
  const std::vector<std::string>& inputs() const { return inputs_; }
  Arena& arena() { return arena_; }

 private:
  SchemaFile read(const std::string& path);

  std::string path_;
  Arena arena_;
  std::deque<Source> sources_;
  std::vector<std::string> inputs_;
};

/// A table of the schema, which may have only the fields named.
class Fields {
 public:
  Fields(const Node& table, const std::vector<std::string_view>& allowed);

  const Node* find(std::string_view name, Kind kind) const;
  const Node& need(std::string_view name, Kind kind) const;
  /// These three give nothing for a field that is left out.
  std::string_view text(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::span<const Node> children(std::string_view name, Kind kind) const;

 private:
  const Node& table_;
};

std::string_view text_of(const Node& node);

/// Fills in the sections, keys, params, enums and objects.
void load_keys(SchemaFolder& folder, const Fields& config, Schema& into);
/// Fills in the terms, start-up steps and rules.
void load_logic(SchemaFolder& folder, const Fields& config, Schema& into);
/// C++ that defines `roux::schema`.
std::string print_as_code(const Schema& loaded);

}  // namespace roux
