#include "core/graph.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>

namespace roux {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, std::uint32_t, std::uint32_t>;

struct Search {
  Ordering result;
  std::vector<std::uint32_t> path;
  std::vector<std::size_t> place_in_path;
  /// The path up to here holds a vertex of a cycle that is reported already.
  std::size_t reported_until = 0;
};

class Visitor : public boost::default_dfs_visitor {
 public:
  explicit Visitor(Search& search) : search_(&search) {}

  void discover_vertex(std::uint32_t vertex, const Graph& /*unused*/) {
    search_->place_in_path[vertex] = search_->path.size();
    search_->path.push_back(vertex);
  }

  void back_edge(Graph::edge_descriptor edge, const Graph& graph) {
    const std::size_t start = search_->place_in_path[boost::target(edge, graph)];
    if (start < search_->reported_until) return;
    search_->result.cycles.emplace_back(search_->path.begin() + static_cast<std::ptrdiff_t>(start),
                                        search_->path.end());
    search_->reported_until = search_->path.size();
  }

  void finish_vertex(std::uint32_t vertex, const Graph& /*unused*/) {
    search_->path.pop_back();
    search_->reported_until = std::min(search_->reported_until, search_->path.size());
    search_->result.order.push_back(vertex);
  }

 private:
  Search* search_;
};

}  // namespace

Ordering order_graph(const Edges& edges) {
  const auto count = static_cast<std::uint32_t>(edges.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t from = 0; from < count; ++from) {
    for (const std::uint32_t to : edges[from]) pairs.emplace_back(from, to);
  }
  const Graph graph(boost::edges_are_sorted, pairs.begin(), pairs.end(), count);
  Search search;
  search.place_in_path.resize(count);
  std::vector<boost::default_color_type> colors(count);
  if (count > 0) boost::depth_first_search(graph, Visitor(search), colors.data());
  return std::move(search.result);
}

}  // namespace roux
