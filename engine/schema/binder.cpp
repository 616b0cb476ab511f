#include "schema/binder.hpp"

#include <algorithm>

#include "core/graph.hpp"
#include "core/limits.hpp"
#include "schema/names.hpp"

namespace roux {

namespace {

constexpr Expr null_expression = {.value = Value::null()};
/// A call of a term takes as much stack as this many levels of a formula.
constexpr std::uint32_t depth_of_call = 4;

}  // namespace

SchemaFormulas::SchemaFormulas(Loading& loading, std::span<const Node* const> terms, std::span<const Node* const> kept)
    : loading_(loading), terms_(loading.into.terms.begin(), loading.into.terms.end()) {
  Schema& into = loading.into;
  for (Slot slot = into.params_end; slot < into.keys.size(); ++slot) kept_.emplace(into.keys[slot].name, slot);
  for (const Term& term : terms_) term_indexes_.emplace(term.name, term_indexes_.size());
  std::vector<Key> added;
  for (const Node* node : kept) {
    // Several steps may set one value, but not one of the base's steps.
    const bool is_own = kept_.contains(node->key) && kept_.at(node->key) >= into.keys.size();
    if (is_own || !claim(*node)) continue;
    kept_.emplace(node->key, into.keys.size() + added.size());
    added.push_back({node->key, Key::Role::kept, {Type::anything, Type::anything}});
  }
  if (!added.empty()) into.keys = loading.joined(into.keys, added);
  compile_terms(terms);
  into.terms = loading.arena.copy(terms_);
}

bool SchemaFormulas::claim(const Node& node) {
  const Schema& into = loading_.into;
  if (!loading_.is_sound_name(node.key, node.key_origin)) return false;
  if (!term_indexes_.contains(node.key) && !kept_.contains(node.key) && into.find_top(node.key) == no_slot &&
      into.find_param(node.key) == no_slot)
    return true;
  loading_.errors.error(node.key_origin, formatted("the name `{}` is taken", node.key));
  return false;
}

/// Each after those that it reads, which a first pass finds.
void SchemaFormulas::compile_terms(std::span<const Node* const> nodes) {
  const auto first = static_cast<std::uint32_t>(terms_.size());
  std::vector<const Node*> own;
  for (const Node* node : nodes) {
    if (!claim(*node)) continue;
    term_indexes_.emplace(node->key, terms_.size());
    terms_.push_back({node->key, {&null_expression}});
    own.push_back(node);
  }
  Edges reads(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto note = [&](Path parts) {
      const auto term = term_indexes_.find(parts[0]);
      if (term != term_indexes_.end() && term->second >= first) reads[i].push_back(term->second - first);
      return Expr{.op = Op::slot};
    };
    try {
      Arena scratch;
      compile_formula(own[i]->value.is_text() ? own[i]->value.as_text() : "", note, scratch);
    } catch (const FormulaError&) {
      continue;
    }
  }
  const Ordering ordering = order_graph(reads);
  for (const auto& cycle : ordering.cycles)
    loading_.errors.error(own[cycle[0]]->key_origin, "this term depends on itself");
  for (const std::uint32_t index : ordering.order) {
    const Formula formula = compile(*own[index]);
    terms_[first + index] = {own[index]->key, formula, depth_of(formula)};
  }
}

std::uint32_t SchemaFormulas::depth_of(Formula formula) const {
  std::uint32_t deepest = 0;
  for_each_name(*formula.root, [&](const Expr& name) {
    if (name.op == Op::term) deepest = std::max(deepest, terms_[name.id].depth + depth_of_call);
  });
  return deepest + formula.root->depth;
}

Expr SchemaFormulas::bind(Path parts) {
  Arena& arena = loading_.arena;
  if (const auto kept = kept_.find(parts[0]); kept != kept_.end())
    return with_fields({.op = Op::slot, .id = kept->second}, parts.subspan(1), arena);
  if (const auto term = term_indexes_.find(parts[0]); term != term_indexes_.end()) {
    const Expr& root = *terms_[term->second].formula.root;
    // Another name for a key or a constant costs nothing when it runs.
    return with_fields(root.count == 0 ? root : Expr{.op = Op::term, .id = term->second}, parts.subspan(1), arena);
  }
  if (loading_.errors.full()) throw FormulaError{};
  const Expr name = bind_name(loading_.into, parts, arena);
  if (name.op != Op::param) return name;
  Nearest nearest(parts[0]);
  for (const Term& term : terms_) nearest.consider(term.name);
  for (const Key& key : loading_.into.keys) nearest.consider(key.leaf(), key.name);
  throw FormulaError{formatted("unknown name `{}`", shorten(parts[0])),
                     nearest.best().empty() ? "declare a param under [params]; text needs quotes" : nearest.hint()};
}

Formula SchemaFormulas::compile(std::string_view text, const std::function<Origin(std::size_t)>& origin_of) {
  try {
    const Formula formula = compile_formula(
        text, [this](Path parts) { return bind(parts); }, loading_.arena);
    if (depth_of(formula) <= limits::depth_with_terms) return formula;
    throw FormulaError{
        formatted("with its terms, the formula nests deeper than the limit of {}", limits::depth_with_terms)};
  } catch (const FormulaError& error) {
    loading_.errors.error(origin_of(error.offset), error.message, error.help);
    return {&null_expression, text};
  }
}

Formula SchemaFormulas::compile(const Node& node, std::string_view part) {
  const auto start = static_cast<std::size_t>(part.data() - node.value.as_text().data());
  return compile(part, [&](std::size_t offset) { return origin_in_text(node, start + offset); });
}

Formula SchemaFormulas::compile(const Node& node) {
  if (node.value.is_text()) return compile(node, node.value.as_text());
  loading_.errors.error(node.origin, formatted("a formula is text, not {}", describe(node.value.kind())),
                        "put it in quotes");
  return {&null_expression};
}

Formula SchemaFormulas::compile(Fields& fields, std::string_view name) {
  const Node* node = fields.find(name);
  return node == nullptr ? Formula() : compile(*node);
}

Slot SchemaFormulas::slot_named(std::string_view name, Origin origin) {
  const Expr* root = compile(name, [&](std::size_t) { return origin; }).root;
  if (root->op == Op::slot) return root->id;
  if (root != &null_expression) loading_.errors.error(origin, formatted("`{}` is not a key", shorten(name)));
  return no_slot;
}

}  // namespace roux
