#include <fmt/core.h>

#include "api/state.hpp"
#include "catalog/writes.hpp"

namespace roux {
namespace {

class MaskedEvaluator : public Evaluator {
 public:
  MaskedEvaluator(View view, Workspace& workspace) : Evaluator(workspace), view_(view) {}

 private:
  Value read(const Expr& name) override { return or_null(view_.shown(target_of(name))); }

  View view_;
};

}  // namespace

struct Filter::State {
  Document document;
};

Filter::Filter(std::string_view formula) {
  auto state = std::make_shared<State>();
  Document& document = state->document;
  set_source(document, std::string(request_path), "'" + printable(formula) + "'");
  document.when_origin = {&document.source, 1, 1};
  if (!is_utf8(formula)) fail(document.when_origin, "this text is not UTF-8");
  Diagnostics errors;
  document.when =
      WriteCompiler(document, errors).formula({.origin = document.when_origin, .value = Value::text(formula)});
  errors.throw_if_any();
  state_ = std::move(state);
}

bool Filter::matches(const Config& config) const {
  Arena arena;
  Workspace workspace(arena);
  try {
    return MaskedEvaluator(config.state().view(), workspace).test(state_->document.when);
  } catch (const FormulaError& error) {
    fail(state_->document.when_origin, fmt::format("the formula fails on `{}`: {}", config.name(), error.message),
         "a key that may be null needs a guard, as in `KEY and KEY > 1`");
  }
}

std::vector<std::string> Filter::own_params() const {
  std::vector<std::string> names;
  for (const Mention& read : state_->document.params_read) names.emplace_back(read.name);
  return names;
}

}  // namespace roux
