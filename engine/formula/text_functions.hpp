#pragma once

#include "formula/arguments.hpp"

// The functions of formulas that search, cut and join texts. Failures are thrown as FormulaError.
namespace roux {

Value split_text(Value whole_text, Value separator, Workspace& workspace);
Value replace_text(Arguments given, Workspace& workspace);
Value join_items(Arguments given, Workspace& workspace);
Value to_text(Arguments given, Workspace& workspace);
/// In a text, or among a list's items.
Value count_matches(Arguments given, Workspace& workspace);
Value find_first(Arguments given, Workspace& workspace);
Value find_last(Arguments given, Workspace& workspace);

}  // namespace roux
