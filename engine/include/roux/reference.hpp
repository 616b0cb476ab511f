#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "roux/export.h"

// The schema that this build was made from, described for people and for editors.
namespace roux::reference {

/// The sections, the params and the topics of the rules.
ROUX_API std::string overview();
/// A key, section, variable, param, term, start-up step or rule. Throws roux::Error for any other name.
ROUX_API std::string entry(std::string_view name);
/// Every key, start-up step and rule, as one page.
ROUX_API std::string markdown();
/// Describes recipe files, in JSON Schema draft 7.
ROUX_API std::string json_schema();

struct KeyName {
  std::string_view name;
  bool is_section = false;
};

/// Every section and key, sorted.
ROUX_API std::vector<KeyName> key_names();

}  // namespace roux::reference
