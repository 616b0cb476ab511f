#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "roux/catalog.hpp"

// The schema, described for people and for editors. With a catalogue, that includes what its roots add.
namespace roux::reference {

/// The sections, the params and the topics of the rules.
ROUX_API std::string overview(const Catalog* catalog = nullptr);
/// A key, section, variable, param, term, start-up step or rule. Throws roux::Error for any other name.
ROUX_API std::string entry(std::string_view name, const Catalog* catalog = nullptr);
/// Every key, start-up step and rule, as one page.
ROUX_API std::string markdown(const Catalog* catalog = nullptr);
/// Describes recipe files, in JSON Schema draft 7.
ROUX_API std::string json_schema(const Catalog* catalog = nullptr);
/// The shipped classes and their keys as JSON, which describe_bridge.py compares with an installed Bridge.
ROUX_API std::string classes();

struct KeyName {
  std::string_view name;
  bool is_section = false;
};

/// Every section and key, sorted. The names live until the catalogue is reloaded.
ROUX_API std::vector<KeyName> key_names(const Catalog* catalog = nullptr);

/// The shipped rules and lints, which a recipe or request may waive.
ROUX_API std::vector<std::string> waivable_ids();

}  // namespace roux::reference
