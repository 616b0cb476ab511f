#pragma once

#include <optional>
#include <string_view>

#include "roux/request.hpp"
#include "schema/schema.hpp"
#include "source/node.hpp"

namespace roux {

/// Reads the values of one request, which are typed text or a caller's own, into an arena. Throws roux::Error.
class SettingReader {
 public:
  explicit SettingReader(Arena& arena) : arena_(arena) {}

  /// The type decides whether typed text is TOML, Hydra's grammar or the text itself.
  Node read(const Setting& setting, Type type, Origin origin);
  /// All but a plain integer, `null` and text in quotes is text as typed.
  Node read_variable(const Setting& setting, Origin origin);
  /// A copy, which counts towards the request's size.
  std::string_view own_text(std::string_view text, Origin origin);

 private:
  /// Copies a caller's value, checking what no parser has checked.
  Node own(Value value, Origin origin, std::size_t depth = 0);
  std::optional<Node> read_hydra(std::string_view text, Origin origin);
  void charge(std::size_t bytes, Origin origin);

  Arena& arena_;
  std::size_t bytes_ = 0;
};

inline Node null_at(Origin origin) { return {.key_origin = origin, .origin = origin, .value = Value::null()}; }

inline bool starts_with_quote(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

}  // namespace roux
