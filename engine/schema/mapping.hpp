#pragma once

#include "schema/schema.hpp"

// How a Hugging Face config becomes a model. An architecture, and each part that it lists, is a table that the loader
// has checked. docs/schema.md has the fields. Their formulas are compiled when a model is imported, which is rare.
namespace roux {

constexpr std::string_view mapped_section = "model";

/// The names that a mapping's formulas have besides the keys of that section: the JSON, and the model's id on the hub.
constexpr std::string_view json_name = "h";
constexpr std::string_view hub_id_name = "hub_id";

/// `h.FIELD` becomes a param whose value is the field's dotted name, and `hub_id` a param without a value.
/// Throws FormulaError.
Formula compile_mapping_formula(const Schema& schema, std::string_view text, Arena& arena);

/// `text` with each `{FORMULA}` replaced by what `result` gives for it. Throws FormulaError.
std::string fill_braces(std::string_view text, const std::function<std::string(std::string_view)>& result);

}  // namespace roux
