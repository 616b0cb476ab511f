#pragma once

#include <functional>
#include <map>
#include <vector>

#include "schema/loader.hpp"

namespace roux {

/// Compiles the formulas of schema files, in which terms and kept values are further names.
class SchemaFormulas {
 public:
  /// Declares the values that the steps keep, and compiles the terms.
  SchemaFormulas(Loading& loading, std::span<const Node* const> terms, std::span<const Node* const> kept);

  /// After a mistake these give a formula of null, so that loading can go on.
  Formula compile(const Node& node);
  /// A part of the node's text.
  Formula compile(const Node& node, std::string_view part);
  /// Empty if the field is left out.
  Formula compile(Fields& fields, std::string_view name);
  /// The slot of a key or kept value; no_slot after a mistake.
  Slot slot_named(std::string_view name, Origin origin);

 private:
  bool claim(const Node& node);
  void compile_terms(std::span<const Node* const> nodes);
  Expr bind(Path parts);
  Formula compile(std::string_view text, const std::function<Origin(std::size_t)>& origin_of);
  std::uint32_t depth_of(Formula formula) const;

  Loading& loading_;
  std::map<std::string_view, Slot> kept_;
  std::map<std::string_view, std::uint32_t> term_indexes_;
  std::vector<Term> terms_;
};

}  // namespace roux
