#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/diagnostics.hpp"
#include "job/site.hpp"
#include "schema/names.hpp"
#include "source/node.hpp"

namespace roux {

/// Reads the keys of a site file by dotted name. A key with a mistake is reported and leaves its default.
class SiteFields {
 public:
  /// Says what is wrong with a text, in words that follow the key's name.
  using Check = std::function<std::optional<Problem>(std::string_view)>;

  SiteFields(const Node& top, Diagnostics& errors) : top_(top), errors_(errors) {}

  /// Null if the key is absent or of another kind.
  const Node* find(std::string_view name, Kind kind);
  void flag(std::string_view name, bool& into);
  void text(std::string_view name, std::string& into, const Check& check = {});
  /// The items that are sound.
  std::vector<std::string> texts(std::string_view name, const Check& check = {});
  /// The members that are text or numbers.
  std::vector<const Node*> scalars(std::string_view name);
  /// Reports each key that none of the calls above asked for.
  void report_unknown_keys();

 private:
  bool is_sound_text(std::string_view name, const Node& node, const Check& check);
  void report_unknown_keys(const Node& table, const std::string& prefix);

  const Node& top_;
  Diagnostics& errors_;
  std::vector<std::string_view> known_;
};

}  // namespace roux
