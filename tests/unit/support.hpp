#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "roux/catalog.hpp"
#include "schema/schema.hpp"

namespace roux::testing {

/// The toy catalogue's recipe, which passes the rules.
constexpr std::string_view stock = "stock";

const std::shared_ptr<const Schema>& toy_schema();
/// The files as the first root, and then the toy catalogue: `stock`, a base named `plain`, and the layers `slow` and
/// `fast`.
Catalog catalog_of(const std::vector<FileText>& files);
/// Resolves `a`, which is the first of the texts; the others are `b`, `c` and so on. No rules run.
Config resolve_texts(const std::vector<std::string>& texts, Request request = {});

/// The rendered error; empty if there is none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// For CHECK, which then shows both sides.
struct Has {
  std::string part;
  friend bool operator==(const std::string& text, const Has& has) { return text.find(has.part) != std::string::npos; }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) { return out << "text with " << has.part; }
};

std::string repeat(std::string_view text, std::size_t times);

/// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}
  std::size_t below(std::size_t count) { return engine_() % count; }
  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::mt19937 engine_;
};

}  // namespace roux::testing
