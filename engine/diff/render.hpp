#pragma once

#include <string>

#include "core/json.hpp"
#include "diff/compare.hpp"

namespace roux {

struct Outlooks {
  Outlook before;
  Outlook after;
};

std::string diff_as_text(const Comparison& comparison, const Outlooks& outlooks, bool colored);
std::string diff_as_json(const Comparison& comparison, const Outlooks& outlooks);
std::string diff_as_markdown(const Comparison& comparison, const Outlooks& outlooks);
/// The overrides for Bridge's runner, as a line for a shell. Throws roux::Error.
std::string diff_as_arguments(const Comparison& comparison);

/// "50 → 100", or for two lists the items added and removed.
std::string summarize(const Change& change);
void write_changes(Json& json, std::span<const Change> changes);

}  // namespace roux
