#include "catalog/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "catalog/graph.hpp"
#include "core/limits.hpp"

namespace roux {
namespace {

/// Walks from a file to the recipe. `hop` gives a file's name, the link to it and the next file; a long way is cut.
template <class Hop>
std::vector<Note> describe_chain(std::uint32_t from, Hop hop) {
  constexpr std::size_t most = 8;
  std::vector<Note> chain;
  std::size_t skipped = 0;
  while (from != Step::none) {
    const auto [name, link, next] = hop(from);
    if (link == nullptr) break;
    if (chain.size() < most || next == Step::none || std::get<1>(hop(next)) == nullptr) {
      if (skipped > 0) chain.push_back({{}, counted(skipped, "more file")});
      chain.push_back({link->origin.position(), fmt::format("`{}`, named by {}", name, name_of(link->relation))});
    } else {
      ++skipped;
    }
    from = next;
  }
  return chain;
}

/// `document_of` gives a vertex's file.
template <class DocumentOf>
Diagnostic describe_cycle(const std::vector<std::uint32_t>& cycle, DocumentOf document_of) {
  std::string names;
  std::vector<Note> notes;
  Origin closing;
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    const Document& from = *document_of(cycle[i]);
    const Document& to = *document_of(cycle[(i + 1) % cycle.size()]);
    const auto link = std::ranges::find(from.links, to.name, &Link::name);
    names += fmt::format("{} → ", from.name);
    closing = link->origin;
    if (notes.size() < 20)
      notes.push_back(
          {closing.position(), fmt::format("`{}` names `{}` in {}", from.name, to.name, name_of(link->relation))});
  }
  Diagnostic error =
      make_diagnostic(closing, fmt::format("the files form a cycle: {}{}", names, document_of(cycle[0])->name));
  error.notes = std::move(notes);
  return error;
}

class Planner {
 public:
  explicit Planner(Plan& plan) : plan_(plan) {}

  void run(std::span<const RequestedLayer> layers) {
    vertex_of(*plan_.recipe, nullptr, Step::none);
    std::vector<std::uint32_t> requested;
    for (const RequestedLayer& layer : layers) requested.push_back(vertex_of(*layer.document, layer.link, Step::none));
    for (std::uint32_t vertex = 0; vertex < vertices_.size(); ++vertex) follow_links(vertex);
    const Ordering ordering = order_graph(edges_);
    for (const auto& cycle : ordering.cycles) {
      if (!errors_.full())
        errors_.add(describe_cycle(cycle, [&](std::uint32_t vertex) { return vertices_[vertex].document; }));
    }
    if (!usable_ || !ordering.cycles.empty()) errors_.throw_if_any();
    refuse_runaway_layers(ordering.order);

    expand(0, nullptr);
    plan_.request_begin = static_cast<std::uint32_t>(plan_.steps.size());
    for (std::size_t i = 0; i < layers.size(); ++i) expand(requested[i], layers[i].link);
    plan_.errors = errors_.list();
  }

 private:
  struct Vertex {
    const Document* document;
    const Link* link;  ///< The first mention found, and the vertex that holds it.
    std::uint32_t parent;
    bool applied = false;
  };

  /// A file that is being expanded.
  struct Visit {
    std::uint32_t vertex;
    const Link* link;
    std::uint32_t begin;
    std::size_t first_child;  ///< In `children_`.
    std::size_t next_link = 0;
    std::uint32_t own_step = Step::none;
  };

  std::uint32_t vertex_of(const Document& document, const Link* link, std::uint32_t parent) {
    const auto [entry, is_new] = index_.emplace(&document, vertices_.size());
    if (is_new) vertices_.push_back({&document, link, parent});
    return entry->second;
  }

  void report(std::uint32_t vertex, const std::vector<Diagnostic>& diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) {
      if (errors_.full()) return;
      errors_.add(diagnostic).chain = describe_chain(vertex, [&](std::uint32_t at) {
        return std::tuple(vertices_[at].document->name, vertices_[at].link, vertices_[at].parent);
      });
    }
  }

  void follow_links(std::uint32_t vertex) {
    const Document& document = *vertices_[vertex].document;
    report(vertex, document.errors);
    usable_ = usable_ && document.usable;
    std::vector<std::uint32_t>& targets = edges_.emplace_back();
    targets.reserve(document.links.size());
    for (const Link& link : document.links) {
      if (!usable_ && errors_.full()) return;
      try {
        targets.push_back(vertex_of(follow_link(*plan_.roots, document, link), &link, vertex));
      } catch (const Error& error) {
        report(vertex, error.diagnostics());
        usable_ = false;
      }
    }
  }

  /// A layer applies each time it is listed, so a few files can ask for more steps than there is time for.
  void refuse_runaway_layers(const std::vector<std::uint32_t>& order) const {
    std::vector<std::size_t> least_steps(vertices_.size(), 1);
    for (const std::uint32_t vertex : order) {
      const std::vector<Link>& links = vertices_[vertex].document->links;
      for (std::size_t i = 0; i < links.size(); ++i) {
        if (!links[i].is_parent()) least_steps[vertex] += least_steps[edges_[vertex][i]];
        if (least_steps[vertex] > limits::plan_steps) refuse_length(links[i].origin);
      }
    }
  }

  [[noreturn]] static void refuse_length(Origin origin) {
    fail(origin,
         fmt::format("the recipe applies more than the limit of {} files or {} writes", limits::plan_steps,
                     limits::plan_writes),
         "a layer applies every time it is listed; a `base` applies once");
  }

  void enter(std::uint32_t vertex, const Link* link) {
    vertices_[vertex].applied = true;
    visits_.push_back({vertex, link, static_cast<std::uint32_t>(plan_.steps.size()), children_.size()});
  }

  void expand(std::uint32_t top, const Link* top_link) {
    enter(top, top_link);
    while (!visits_.empty()) {
      Visit& visit = visits_.back();
      const std::vector<Link>& links = vertices_[visit.vertex].document->links;
      const bool finished = visit.next_link == links.size();
      if (visit.own_step == Step::none && (finished || links[visit.next_link].relation == Relation::final))
        add_step(visit);
      if (finished) {
        leave();
        continue;
      }
      const std::size_t at = visit.next_link++;
      const std::uint32_t target = edges_[visit.vertex][at];
      if (!links[at].is_parent() || !vertices_[target].applied) enter(target, &links[at]);
    }
    children_.clear();
  }

  void add_step(Visit& visit) {
    const Document& document = *vertices_[visit.vertex].document;
    visit.own_step = static_cast<std::uint32_t>(plan_.steps.size());
    plan_.steps.push_back({&document, visit.link, Step::none, visit.begin, 0});
    plan_.write_count += document.writes.size() + document.params_read.size();
    if (plan_.steps.size() > limits::plan_steps || plan_.write_count > limits::plan_writes) {
      refuse_length(visit.link == nullptr ? Origin{&document.source} : visit.link->origin);
    }
  }

  void leave() {
    const Visit& visit = visits_.back();
    plan_.steps[visit.own_step].end = static_cast<std::uint32_t>(plan_.steps.size());
    for (const std::uint32_t child : std::span(children_).subspan(visit.first_child))
      plan_.steps[child].parent = visit.own_step;
    children_.resize(visit.first_child);
    children_.push_back(visit.own_step);
    visits_.pop_back();
  }

  Plan& plan_;
  Diagnostics errors_;
  bool usable_ = true;
  std::vector<Vertex> vertices_;
  std::unordered_map<const Document*, std::uint32_t> index_;
  Edges edges_;  ///< In step with each document's links, if all could be followed.
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> children_;  ///< Finished steps whose parent is still being expanded.
};

}  // namespace

void make_plan(Plan& plan, std::span<const RequestedLayer> layers) { Planner(plan).run(layers); }

void check_kind(const Document& from, const Link& link, const Document& to) {
  const bool wants_layer = !link.is_parent() || from.kind == FileKind::layer;
  // The kind of a file that could not be read is unknown, and its own error says more.
  if ((to.kind == FileKind::layer) == wants_layer || !to.usable) return;
  const std::string_view help = wants_layer ? "a layer has `kind = \"layer\"`" : "list a layer in `layers`";
  fail(link.origin,
       fmt::format("`{}` is a {}, but {} is needed here", to.name, name_of(to.kind),
                   wants_layer ? "a layer" : "a recipe or base"),
       std::string(help));
}

const Document& follow_link(const Roots& roots, const Document& from, const Link& link) {
  const bool means_later_root = link.is_parent() && link.name == from.name;
  const std::size_t first = roots.index_of(from.root) + (means_later_root ? 1 : 0);
  const Document* found = roots.find(link.name, first, link.origin);
  if (found == nullptr) {
    const std::string_view where =
        means_later_root ? "this file names itself, and no later root has a file named" : "there is no file named";
    fail(link.origin, fmt::format("{} `{}`", where, shorten(link.name)), roots.nearest(link.name, first));
  }
  check_kind(from, link, *found);
  return *found;
}

std::vector<std::vector<Diagnostic>> check_files(const Roots& roots, std::span<const Document* const> files) {
  std::unordered_map<const Document*, std::uint32_t> index;
  for (const Document* file : files) index.emplace(file, index.size());
  std::vector<std::vector<Diagnostic>> found;
  Edges edges;
  for (const Document* file : files) {
    Diagnostics errors;
    errors.add(file->errors);
    edges.emplace_back();
    for (const Link& link : file->links) {
      try {
        const auto target = errors.full() ? index.end() : index.find(&follow_link(roots, *file, link));
        if (target != index.end()) edges.back().push_back(target->second);
      } catch (const Error& error) {
        errors.add(error.diagnostics());
      }
    }
    found.push_back(errors.list());
  }
  const Ordering ordering = order_graph(edges);
  for (const auto& cycle : ordering.cycles)
    found[cycle[0]].push_back(describe_cycle(cycle, [&](std::uint32_t vertex) { return files[vertex]; }));
  return found;
}

std::vector<Note> chain_to(const Plan& plan, std::uint32_t step) {
  return describe_chain(step < plan.steps.size() ? step : Step::none, [&](std::uint32_t at) {
    return std::tuple(plan.steps[at].document->name, plan.steps[at].link, plan.steps[at].parent);
  });
}

std::string_view name_of(Relation relation) {
  constexpr std::array<std::string_view, 5> names = {"base", "alias_of", "layers", "final", "--layer"};
  return names.at(static_cast<std::size_t>(relation));
}

std::string_view name_of(FileKind kind) {
  constexpr std::array<std::string_view, 3> names = {"recipe", "base", "layer"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace roux
