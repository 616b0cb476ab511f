#include "source/packed.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <utility>

#include "core/arena.hpp"

namespace roux {
namespace {

// A number takes a byte for each seven bits, and all but the last byte have the top bit set.
constexpr unsigned digit_bits = 7;
constexpr unsigned has_more = 1U << digit_bits;

class Packer {
 public:
  void add(const Node& node) {
    add_text(node.key);
    for (const Origin& origin : {node.key_origin, node.origin}) {
      add_number(origin.line);
      add_number(origin.column);
    }
    add_number(static_cast<std::uint64_t>(node.value.kind()));
    switch (node.value.kind()) {
      case Kind::boolean: add_number(node.value.as_bool() ? 1 : 0); break;
      case Kind::integer: add_number(std::bit_cast<std::uint64_t>(node.value.as_int())); break;
      case Kind::real: add_number(std::bit_cast<std::uint64_t>(node.value.as_float())); break;
      case Kind::text: add_text(node.value.as_text()); break;
      default: add_number(node.child_count);
    }
    for (const Node& child : node.children()) add(child);
  }

  std::string take() { return std::move(bytes_); }

 private:
  void add_number(std::uint64_t number) {
    for (; number >= has_more; number >>= digit_bits) bytes_ += static_cast<char>(number % has_more | has_more);
    bytes_ += static_cast<char>(number);
  }

  void add_text(std::string_view text) {
    add_number(text.size());
    bytes_ += text;
  }

  std::string bytes_;
};

class Unpacker {
 public:
  Unpacker(std::string_view bytes, const Source& source, Arena& values, Arena& nodes)
      : next_(bytes.data()), source_(source), values_(values), nodes_(nodes) {}

  Node node() {
    Node node{.key = text(), .key_origin = origin(), .origin = origin()};
    switch (const auto kind = static_cast<Kind>(number())) {
      case Kind::boolean: node.value = Value::boolean(number() != 0); break;
      case Kind::integer: node.value = Value::integer(std::bit_cast<std::int64_t>(number())); break;
      case Kind::real: node.value = Value::real(std::bit_cast<double>(number())); break;
      case Kind::text: node.value = Value::text(text()); break;
      default:
        const auto children = nodes_.array<Node>(number());
        for (Node& child : children) child = this->node();
        adopt(node, kind, children, values_);
    }
    return node;
  }

 private:
  std::uint64_t number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += digit_bits) {
      const std::uint64_t byte = static_cast<unsigned char>(*next_++);
      number |= byte % has_more << shift;
      if (byte < has_more) return number;
    }
  }

  std::string_view text() {
    const std::size_t size = number();
    return {std::exchange(next_, next_ + size), size};
  }

  Origin origin() { return {&source_, static_cast<std::uint32_t>(number()), static_cast<std::uint32_t>(number())}; }

  const char* next_;
  const Source& source_;
  Arena& values_;
  Arena& nodes_;
};

}  // namespace

std::string pack(const Node& top) {
  Packer packer;
  packer.add(top);
  return packer.take();
}

Node unpack(std::string_view bytes, const Source& source, Arena& values, Arena& nodes) {
  return Unpacker(bytes, source, values, nodes).node();
}

std::uint64_t digest_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace roux
