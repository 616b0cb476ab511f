#include "schema/load_terms.hpp"

#include <deque>

#include "core/graph.hpp"
#include "core/limits.hpp"

namespace roux {
namespace {

class TermLoader {
 public:
  TermLoader(Loading& loading, SchemaFormulas& formulas)
      : loading_(loading),
        errors_(loading.errors),
        formulas_(formulas),
        first_(static_cast<std::uint32_t>(formulas.terms().size())),
        kinds_(loading.into.shape.kinds.begin(), loading.into.shape.kinds.end()) {}

  void load() {
    declare();
    for (const Node* node : all("layers")) declare_kind(*node);
    for (const Node* node : all("layers")) read_shares(*node);
    define_in_order();
    for (const auto& [cost, shares] : shares_) {
      if (cost < first_) define_cost(cost, formulas_.terms()[cost].doc);
    }
    for (const auto& [kind, when] : conditions_) kinds_[kind].when = plain(*when);
    ModelShape& shape = loading_.into.shape;
    for (SchemaFile& file : loading_.files) {
      if (!loading_.base.keys.empty()) break;
      if (const Node* stages = file.fields.find("stages")) shape.stages = plain(*stages);
      if (const Node* ranks = file.fields.find("ranks")) shape.ranks = plain(*ranks);
    }
    shape.kinds = loading_.arena.copy(kinds_);
    loading_.into.terms = loading_.arena.copy(formulas_.terms());
  }

 private:
  enum class Sort : std::uint8_t { constant, cost, term };
  struct Declared {
    const Node* node;
    Sort sort;
  };
  struct Share {
    std::uint32_t kind;
    const Node* formula;
  };

  std::vector<const Node*> all(std::string_view field) {
    std::vector<const Node*> nodes;
    for (SchemaFile& file : loading_.files) {
      for (const Node& node : file.fields.children(field, Kind::table)) nodes.push_back(&node);
    }
    std::ranges::stable_sort(nodes, {}, &Node::key);
    return nodes;
  }

  void declare() {
    for (const auto& [field, sort] :
         {std::pair{"constants", Sort::constant}, {"costs", Sort::cost}, {"terms", Sort::term}}) {
      for (const Node* node : all(field)) {
        if (formulas_.declare_term(*node)) own_.push_back({node, sort});
      }
    }
  }

  std::uint32_t kind_named(std::string_view name) const {
    return static_cast<std::uint32_t>(std::ranges::find(kinds_, name, &LayerKind::name) - kinds_.begin());
  }

  void declare_kind(const Node& node) {
    Fields fields(node, errors_);
    const Node* letters = fields.find("letters", Kind::text);
    const Node* when = fields.find("when");
    fields.find("costs", Kind::table);
    fields.report_unknown("a kind of layer");
    if (letters == nullptr) {
      if (when != nullptr)
        errors_.error(when->key_origin, "`when` stands beside `letters`, where the kind is declared");
      return;
    }
    if (kinds_.size() == limits::layer_kinds)
      fail(node.key_origin, formatted("the schema has more than the limit of {} kinds of layer", limits::layer_kinds));
    if (kind_named(node.key) < kinds_.size())
      errors_.error(node.key_origin, formatted("`{}` is declared already", shorten(node.key)));
    const std::string_view text = letters->value.as_text();
    if (text.empty() || count_code_points(text) != text.size())
      errors_.error(letters->origin, "`letters` takes one or more ASCII characters");
    loading_.is_sound_name(node.key, node.key_origin);
    if (when != nullptr) conditions_.emplace_back(kinds_.size(), when);
    kinds_.push_back({node.key, text});
  }

  bool is_cost(std::uint32_t index) const {
    return index < first_ ? formulas_.terms()[index].is_cost() : own_[index - first_].sort == Sort::cost;
  }

  void read_shares(const Node& node) {
    const std::uint32_t kind = kind_named(node.key);
    if (kind == kinds_.size()) {
      Nearest nearest(node.key);
      for (const LayerKind& known : kinds_) nearest.consider(known.name);
      errors_.error(node.key_origin, formatted("unknown kind of layer `{}`", shorten(node.key)),
                    nearest.best().empty() ? "a new kind needs `letters`" : nearest.hint());
      return;
    }
    const Node* costs = node.find("costs");
    for (const Node& share :
         costs != nullptr && costs->value.is_table() ? costs->children() : std::span<const Node>()) {
      const auto cost = formulas_.term_index(share.key);
      if (cost && is_cost(*cost)) {
        shares_[*cost].push_back({kind, &share});
      } else {
        errors_.error(share.key_origin, formatted("unknown cost `{}`", shorten(share.key)),
                      "`roux schema` lists the costs; a new one is declared under [costs]");
      }
    }
  }

  /// Each after those that it reads.
  void define_in_order() {
    Edges reads(own_.size());
    for (std::uint32_t i = 0; i < own_.size(); ++i) {
      const auto note = [&](const Node& formula) {
        for (const std::uint32_t named : formulas_.terms_named(formula)) {
          if (named >= first_) reads[i].push_back(named - first_);
        }
      };
      if (own_[i].sort == Sort::term) note(*own_[i].node);
      if (own_[i].sort != Sort::cost) continue;
      for (const Share& share : shares_[first_ + i]) note(*share.formula);
    }
    const Ordering ordering = order_graph(reads);
    for (const auto& cycle : ordering.cycles)
      errors_.error(own_[cycle[0]].node->key_origin, "this term depends on itself");
    for (const std::uint32_t index : ordering.order) define(first_ + index, own_[index]);
  }

  void define(std::uint32_t index, const Declared& declared) {
    const Node& node = *declared.node;
    Arena& arena = loading_.arena;
    if (declared.sort == Sort::term) {
      formulas_.define_term(index, formulas_.compile_term(node));
    } else if (declared.sort == Sort::constant) {
      formulas_.define_term(index, {arena.keep(Expr{.value = node.value}), arena.text(node.value.json())});
    } else if (node.value.is_text()) {
      define_cost(index, arena.text(on_one_line(node.value.as_text())));
    } else {
      errors_.error(node.origin, "a cost is declared with a line that says what it is");
    }
  }

  void define_cost(std::uint32_t index, std::string_view doc) {
    Arena& arena = loading_.arena;
    const Formula before = formulas_.terms()[index].formula;
    std::vector<Expr> parts(before.root->arguments().begin(), before.root->arguments().end());
    std::string text(before.text);
    for (const Share& share : shares_[index]) {
      // The base's terms may read this cost, and their order is settled.
      const Formula formula = index < first_ ? plain(*share.formula) : formulas_.compile(*share.formula);
      parts.push_back(
          {.op = Op::share, .depth = formula.root->depth, .count = 1, .id = share.kind, .first = formula.root});
      text += formatted("{}{}: {}", text.empty() ? "" : "; ", kinds_[share.kind].name, on_one_line(formula.text));
    }
    if (parts.size() > limits::shares_of_cost)
      fail(shares_[index].back().formula->key_origin,
           formatted("a cost has more than the limit of {} formulas", limits::shares_of_cost));
    const Expr sum{.op = Op::cost,
                   .depth = parts.empty() ? std::uint8_t{1} : std::ranges::max(parts, {}, &Expr::depth).depth,
                   .count = static_cast<std::uint16_t>(parts.size()),
                   .extent = Extent::layer,
                   .first = arena.copy(parts).data()};
    formulas_.define_term(index, {arena.keep(sum), arena.text(text)}, doc);
  }

  Formula plain(const Node& node) {
    const Formula formula = formulas_.compile(node);
    if (formulas_.gathers(*formula.root))
      errors_.error(node.origin, "this describes the model's layers, so it cannot read a sum over them");
    return formula;
  }

  Loading& loading_;
  Diagnostics& errors_;
  SchemaFormulas& formulas_;
  std::uint32_t first_;
  std::vector<Declared> own_;
  std::vector<LayerKind> kinds_;
  std::vector<std::pair<std::size_t, const Node*>> conditions_;
  std::map<std::uint32_t, std::vector<Share>> shares_;
};

}  // namespace

void load_terms(Loading& loading, SchemaFormulas& formulas) { TermLoader(loading, formulas).load(); }

}  // namespace roux
