#include <fmt/core.h>

#include <map>
#include <set>

#include "core/diagnostics.hpp"
#include "schema/compiler/loader.hpp"
#include "schema/names.hpp"

namespace roux {
namespace {

class LogicLoader {
 public:
  LogicLoader(SchemaFolder& folder, Schema& into)
      : folder_(folder), arena_(folder.arena()), into_(into), keys_(into.keys.begin(), into.keys.end()) {}

  void load(const Fields& config) {
    for (const SchemaFile& file : folder_.files_in("terms")) {
      for (const Node& term : Fields(file.top, {"terms"}).children("terms", Kind::table)) {
        claim_name(term);
        term_nodes_.emplace(term.key, term);
      }
    }
    std::vector<Node> step_nodes;
    for (const SchemaFile& file : folder_.files_in("startup")) {
      for (const Node& step : Fields(file.top, {"step"}).children("step", Kind::list)) {
        for (const Node& kept : step_fields(step).children("let", Kind::table)) declare_kept(kept);
        step_nodes.push_back(step);
      }
    }
    into_.keys = arena_.copy(keys_);
    for (const auto& [name, node] : term_nodes_) term_index(node);
    into_.terms = arena_.copy(terms_);
    const auto steps = arena_.array<StartupStep>(step_nodes.size());
    std::ranges::transform(step_nodes, steps.begin(), [&](const Node& node) { return step(node); });
    into_.startup = steps;
    load_rules();
    for (const Node& param : config.children("params", Kind::table)) {
      if (const Node* actual = param.find("actual")) keys_[into_.find_param(param.key)].actual = formula(*actual);
    }
    into_.keys = arena_.copy(keys_);
    into_.started = formula(config.need("started", Kind::text));
  }

 private:
  static Fields step_fields(const Node& node) {
    return {node, {"id", "doc", "when", "governed_by", "respelling", "report_only", "set", "let"}};
  }

  void claim_name(const Node& node) const {
    if (term_nodes_.contains(node.key) || into_.find_top(node.key) != no_slot ||
        into_.find_param(node.key) != no_slot) {
      fail(node.key_origin, fmt::format("the name `{}` is taken", node.key));
    }
  }

  void declare_kept(const Node& node) {
    claim_name(node);
    if (kept_.emplace(node.key, keys_.size()).second)
      keys_.push_back({node.key, Key::Role::kept, {Type::anything, Type::anything}});
  }

  Expr bind(Path parts) {
    if (const auto kept = kept_.find(parts[0]); kept != kept_.end()) {
      return with_fields({.op = Op::slot, .id = kept->second}, parts.subspan(1), arena_);
    }
    if (const auto term = term_nodes_.find(parts[0]); term != term_nodes_.end()) {
      const std::uint32_t index = term_index(term->second);
      const Expr& root = *terms_[index].formula.root;
      // Another name for a key or a constant costs nothing when it runs.
      return with_fields(root.count == 0 ? root : Expr{.op = Op::term, .id = index}, parts.subspan(1), arena_);
    }
    const Expr name = bind_name(into_, parts, arena_);
    if (name.op == Op::param) throw FormulaError{fmt::format("unknown name `{}`", parts[0])};
    return name;
  }

  Formula formula(std::string_view text, Origin origin) {
    try {
      return compile_formula(
          text, [this](Path parts) { return bind(parts); }, arena_);
    } catch (const FormulaError& error) {
      fail(origin, fmt::format("{}, at `{}`", error.message, shorten(text.substr(error.offset), 40)), error.help);
    }
  }
  Formula formula(const Node& node) { return formula(text_of(node), node.origin); }
  Formula optional_formula(const Fields& fields, std::string_view name) {
    const Node* node = fields.find(name, Kind::text);
    return node == nullptr ? Formula() : formula(*node);
  }

  std::uint32_t term_index(const Node& node) {
    const auto known = std::ranges::find(terms_, node.key, &Term::name);
    if (known != terms_.end()) return static_cast<std::uint32_t>(known - terms_.begin());
    if (!started_terms_.insert(node.key).second) fail(node.key_origin, "this term depends on itself");
    const Formula compiled = formula(node);
    terms_.push_back({node.key, compiled});
    return static_cast<std::uint32_t>(terms_.size() - 1);
  }

  /// Calls `visit` with the dotted name of each formula below the tables.
  static void for_each_leaf(std::span<const Node> nodes, const std::string& prefix,
                            const std::function<void(const std::string&, const Node&)>& visit) {
    for (const Node& node : nodes) {
      const std::string name = prefix + std::string(node.key);
      node.value.is_table() ? for_each_leaf(node.children(), name + '.', visit) : visit(name, node);
    }
  }

  Slot slot_named(std::string_view name, Origin origin) {
    const Expr& root = *formula(name, origin).root;
    if (root.op != Op::slot) fail(origin, fmt::format("`{}` is not a key", name));
    return root.id;
  }

  Slot first_other_key(Formula in, Slot own) const {
    Slot found = no_slot;
    if (!in) return found;
    for_each_name(*in.root, [&](const Expr& name) {
      if (found != no_slot) return;
      if (name.op == Op::term) found = first_other_key(terms_[name.id].formula, own);
      if ((name.op == Op::slot || name.op == Op::written) && name.id != own && name.id < into_.config_end)
        found = name.id;
    });
    return found;
  }

  Slot governor(const Fields& fields, const Assignment& assignment, Formula when) {
    if (const Node* given = fields.find("governed_by", Kind::text)) {
      return slot_named(replace_all(text_of(*given), "*", into_.keys[assignment.slot].leaf()), given->origin);
    }
    const Slot found = first_other_key(assignment.formula, assignment.slot);
    return found != no_slot ? found : first_other_key(when, assignment.slot);
  }

  StartupStep step(const Node& node) {
    const Fields fields = step_fields(node);
    const Formula when = optional_formula(fields, "when");
    std::vector<Assignment> assignments;
    for_each_leaf(fields.children("set", Kind::table), "", [&](const std::string& name, const Node& leaf) {
      Assignment made{slot_named(name, leaf.key_origin), formula(leaf)};
      if (into_.keys[made.slot].role != Key::Role::key) fail(leaf.key_origin, "a step sets keys only");
      made.governor = governor(fields, made, when);
      assignments.push_back(made);
    });
    for (const Node& kept : fields.children("let", Kind::table))
      assignments.push_back({kept_.at(kept.key), formula(kept)});
    return {text_of(fields.need("id", Kind::text)),
            fields.text("doc"),
            when,
            arena_.copy(assignments),
            fields.flag("respelling"),
            fields.flag("report_only")};
  }

  void load_rules() {
    std::vector<Node> in_file_order;
    for (const SchemaFile& file : folder_.files_in("rules")) {
      const auto nodes = arena_.copy(Fields(file.top, {"rules"}).children("rules", Kind::table));
      std::ranges::sort(nodes, {}, [](const Node& node) { return node.key_origin.line; });
      for (const Node& node : nodes) {
        if (!rule_nodes_.emplace(node.key, std::pair(node, file.stem)).second)
          fail(node.key_origin, "this id is taken");
        in_file_order.push_back(node);
      }
    }
    for (const Node& node : in_file_order) rule_index(node.key, node.key_origin);
    into_.rules = arena_.copy(rules_);
  }

  /// Adds the rule after those that it is an echo of.
  std::uint32_t rule_index(std::string_view id, Origin mention) {
    const auto known = std::ranges::find(rules_, id, &Rule::id);
    if (known != rules_.end()) return static_cast<std::uint32_t>(known - rules_.begin());
    if (!rule_nodes_.contains(id)) fail(mention, fmt::format("unknown rule `{}`", id));
    if (!started_rules_.insert(id).second) fail(mention, "`after` goes round in a circle");
    const auto& [node, topic] = rule_nodes_.at(id);
    const Fields fields(node, {"when", "require", "message", "fix", "try", "after"});
    std::vector<std::uint32_t> after;
    for (const Node& earlier : fields.children("after", Kind::list))
      after.push_back(rule_index(text_of(earlier), earlier.origin));
    rules_.push_back({id, topic, optional_formula(fields, "when"), formula(fields.need("require", Kind::text)),
                      message(fields.need("message", Kind::text)), fixes(fields), arena_.copy(after)});
    return static_cast<std::uint32_t>(rules_.size() - 1);
  }

  std::span<const MessagePart> message(const Node& node) {
    std::vector<MessagePart> parts;
    std::string_view rest = text_of(node);
    for (std::size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
      const std::size_t close = rest.find('}', open);
      if (close == std::string_view::npos) fail(node.origin, "a brace is not closed");
      parts.push_back({rest.substr(0, open), formula(rest.substr(open + 1, close - open - 1), node.origin)});
      rest.remove_prefix(close + 1);
    }
    parts.push_back({rest, {}});
    return arena_.copy(parts);
  }

  std::span<const Fix> fixes(const Fields& fields) {
    std::vector<Fix> made;
    for (const Node& name : fields.children("fix", Kind::list)) {
      made.push_back({formula(name), {}});
      const Op op = made.back().name.root->op;
      if (op != Op::slot && op != Op::variable && op != Op::field)
        fail(name.origin, "this is no key, variable or param");
    }
    for_each_leaf(fields.children("try", Kind::table), "", [&](const std::string& name, const Node& leaf) {
      const auto fix = std::ranges::find(made, name, [](const Fix& each) { return each.name.text; });
      if (fix == made.end()) fail(leaf.key_origin, fmt::format("`{}` is not listed in `fix`", name));
      fix->candidates = formula(leaf);
    });
    return arena_.copy(made);
  }

  SchemaFolder& folder_;
  Arena& arena_;
  Schema& into_;
  std::vector<Key> keys_;
  std::map<std::string_view, Slot> kept_;
  std::map<std::string_view, Node> term_nodes_;
  std::set<std::string_view> started_terms_;
  std::vector<Term> terms_;
  std::map<std::string_view, std::pair<Node, std::string_view>> rule_nodes_;
  std::set<std::string_view> started_rules_;
  std::vector<Rule> rules_;
};

}  // namespace

void load_logic(SchemaFolder& folder, const Fields& config, Schema& into) { LogicLoader(folder, into).load(config); }

}  // namespace roux
