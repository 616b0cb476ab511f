#include "source/node.hpp"

#include "core/arena.hpp"

namespace roux {

void adopt(Node& node, Kind kind, std::span<Node> children, Arena& arena) {
  node.first_child = children.data();
  node.child_count = children.size();
  if (kind == Kind::list) {
    const auto items = arena.array<Value>(children.size());
    std::ranges::transform(children, items.begin(), &Node::value);
    node.value = Value::list(items);
    return;
  }
  if (!std::ranges::is_sorted(children, {}, &Node::key)) std::ranges::sort(children, {}, &Node::key);
  const auto members = arena.array<Member>(children.size());
  std::ranges::transform(children, members.begin(), [](const Node& child) { return Member{child.key, child.value}; });
  node.value = Value::table(members.data(), members.size());
}

}  // namespace roux
