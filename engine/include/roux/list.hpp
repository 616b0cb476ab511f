#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "roux/catalog.hpp"

namespace roux {

enum class ListFormat : std::uint8_t { table, names, json };

struct ListOptions {
  std::string glob = "*";
  /// A formula, as `Filter` takes it; empty for all.
  std::string where = {};
  /// Keys, variables, params or terms, a column for each.
  std::vector<std::string> show = {};
  ListFormat format = ListFormat::table;
};

struct RecipeList {
  std::string text;
  /// Of the recipes that are left out because they cannot be resolved.
  std::vector<Diagnostic> errors;
};

/// What `roux list` prints. Throws roux::Error for a mistake in the options.
ROUX_API RecipeList list_recipes(const Catalog& catalog, const ListOptions& options = {});

}  // namespace roux
