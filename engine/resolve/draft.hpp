#pragma once

#include <map>
#include <memory>
#include <vector>

#include "catalog/document.hpp"
#include "formula/workspace.hpp"

namespace roux {

/// A value under a run of edits. Each edit costs its own size and not the value's, so long runs stay linear.
class Draft {
 public:
  explicit Draft(Value value = {}) : value_(value) {}

  /// Throws FormulaError where the path or the edit does not suit what is there.
  void apply(Action action, Path path, Value given);
  Value finish(Workspace& workspace) const;

 private:
  enum class Form : std::uint8_t { whole, items, fields };

  Value current_kind() const;
  void open();
  Draft* part(std::string_view name, bool create);
  void append(Value items);
  void remove(Value items);

  Form form_ = Form::whole;
  Value value_;
  std::map<std::string_view, std::unique_ptr<Draft>> fields_;
  std::vector<std::unique_ptr<Draft>> items_;  ///< Null where one was removed.
  std::multimap<Value, std::size_t, ValueLess> places_;
};

}  // namespace roux
