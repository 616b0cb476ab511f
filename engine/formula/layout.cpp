#include "formula/layout.hpp"

#include <algorithm>
#include <array>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formula/formula.hpp"

namespace roux {
namespace {

constexpr std::string_view item_letters = "EtmL";
constexpr std::array<std::string_view, 4> item_names = {"embedding", "decoder", "mtp", "loss"};

[[noreturn]] void refuse_size() {
  throw FormulaError{formatted("the pipeline layout has more than the limit of {} items", limits::layout_items)};
}

[[gnu::always_inline]] inline void append(std::string& out, std::string_view part, std::size_t times) {
  if (out.size() + part.size() * times > limits::layout_items) refuse_size();
  for (std::size_t i = 0; i < times; ++i) part.size() == 1 ? out += part[0] : out += part;
}

/// Reads `*digits` at `at`, and moves past it.
std::optional<std::size_t> take_count(std::string_view text, std::size_t& at) {
  if (at + 1 >= text.size() || text[at] != '*' || !is_digit(text[at + 1])) return std::nullopt;
  std::size_t count = 0;
  for (++at; at < text.size() && is_digit(text[at]); ++at) {
    count = std::min(count * 10 + static_cast<std::size_t>(text[at] - '0'), limits::layout_items + 1);
  }
  return count;
}

std::string expand_groups(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t open = std::min(text.find('(', at), text.size());
    const std::size_t close = std::min(text.find(')', open), text.size());
    std::size_t next = close + 1;
    const auto count = close > open + 1 ? take_count(text, next) : std::nullopt;
    append(out, text.substr(at, (count ? open : next) - at), 1);
    if (count) append(out, text.substr(open + 1, close - open - 1), *count);
    at = next;
  }
  return out;
}

std::string expand_items(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view item = text.substr(at++, 1);
    append(out, item, take_count(text, at).value_or(1));
  }
  return out;
}

std::optional<std::string> from_lists(std::span<const Value> stages) {
  std::string out;
  for (const Value& stage : stages) {
    if (!stage.is_list()) return std::nullopt;
    if (&stage != stages.data()) append(out, "|", 1);
    for (const Value item : stage.as_list()) {
      const auto* name = std::ranges::find(item_names, item.is_text() ? lower(trim(item.as_text())) : "");
      if (name == item_names.end()) return std::nullopt;
      append(out, item_letters.substr(static_cast<std::size_t>(name - item_names.begin()), 1), 1);
    }
  }
  return out;
}

}  // namespace

std::optional<std::string> expand_layout(Value layout) {
  if (layout.is_list()) return from_lists(layout.as_list());
  if (!layout.is_text()) return std::nullopt;
  std::string out = expand_items(expand_groups(replace_all(layout.as_text(), ",", "")));
  const auto is_known = [](char letter) {
    return letter == '|' || std::ranges::find(item_letters, letter) != item_letters.end();
  };
  if (!std::ranges::all_of(out, is_known)) return std::nullopt;
  return out;
}

}  // namespace roux
