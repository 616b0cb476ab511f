#pragma once

#include <cstdint>
#include <vector>

namespace roux {

/// For each vertex, the vertices that it points to.
using Edges = std::vector<std::vector<std::uint32_t>>;

struct Ordering {
  std::vector<std::uint32_t> order;                ///< Each vertex after all that it points to, if there is no cycle.
  std::vector<std::vector<std::uint32_t>> cycles;  ///< Each vertex points to the next, and the last to the first.
};

/// Reports only cycles that share no vertex, so that the result is never larger than the graph.
Ordering order_graph(const Edges& edges);

}  // namespace roux
