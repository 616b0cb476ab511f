#pragma once

#include <map>
#include <memory>
#include <vector>

#include "catalog/document.hpp"
#include "formula/workspace.hpp"
#include "schema/sources.hpp"

namespace roux {

/// A value under a run of edits. Each edit costs its own size and not the value's, so long runs stay linear.
///
/// A run gives what the same edits would give one at a time. A list is opened in one form, for edits by index or by
/// value, and is closed and opened again before an edit of the other kind. So an index never counts a hole, and
/// `places_` never describes an item that has changed.
class Draft {
 public:
  explicit Draft(Value value = {}) : value_(value) {}

  struct Edit {
    Action action = Action::set;
    Value given;
    /// For a weighted list, the key's type.
    const Type* weighted = nullptr;
    /// A removal adds what it did not find.
    std::vector<Value> missing = {};
  };

  /// Throws FormulaError where the path or the edit does not suit what is there.
  void apply(Edit& edit, Path path, Workspace& workspace);
  Value finish(Workspace& workspace) const;

 private:
  enum class Form : std::uint8_t { whole, fields, by_index, by_value, sources };

  Value current_kind() const;
  void reset(Value value);
  void open(Form form, Workspace& workspace);
  void apply_inside(Edit& edit, Path path, Workspace& workspace);
  void add_item(Value item, Value weight = {});
  /// Whether the item was there.
  bool remove_item(Value item);
  void edit_items(Edit& edit);
  void edit_sources(Edit& edit);

  Form form_ = Form::whole;
  Value value_;
  std::map<std::string_view, std::unique_ptr<Draft>> fields_;
  std::vector<std::unique_ptr<Draft>> items_;  ///< Null where one was removed by value.
  std::vector<Value> weights_;                 ///< Beside each item; absent if it has none.
  std::multimap<Value, std::size_t, ValueLess> places_;
  const Type* sources_type_ = nullptr;
};

}  // namespace roux
