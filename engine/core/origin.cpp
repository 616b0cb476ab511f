#include "core/origin.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/values.hpp"

namespace roux {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Where the value of a secret may start in the line.
std::size_t start_of_secret(std::string_view line, const Source& source) {
  if (source.names_secret == nullptr) return npos;
  for (const auto* start = line.begin(); start != line.end();) {
    const auto* end = std::find_if_not(start, line.end(), is_word_character);
    if (end != start && source.names_secret(std::string_view(start, end))) {
      // Whatever follows may be the value, even without an equals sign.
      return line.find_first_not_of("\"' \t=:],", static_cast<std::size_t>(end - line.begin()));
    }
    start = std::find_if(end, line.end(), is_word_character);
  }
  return npos;
}

std::size_t indentation(std::string_view line) { return line.find_first_not_of(" \t"); }

/// Follows a secret's value over the lines after its own: a multi-line string in TOML, an indented block in YAML.
class SecretTracker {
 public:
  explicit SecretTracker(const Source& source) : source_(source) {}

  /// Where the secret part of the next line starts.
  std::size_t next(std::string_view line) {
    if (!closer_.empty()) {
      if (line.find(closer_) != npos) closer_ = {};
      return 0;
    }
    if (block_indent_ != npos && indentation(line) > block_indent_) return 0;
    block_indent_ = npos;
    const bool may_open = line.find(':') != npos || line.find("'''") != npos || line.find(R"(""")") != npos;
    const std::size_t start = may_open ? start_of_secret(std::string(line) + " x", source_) : npos;
    if (start == npos) return npos;
    for (const std::string_view quotes : {"'''", R"(""")"}) {
      if (split(line, quotes).size() % 2 == 0) closer_ = quotes;
    }
    if (line.substr(0, start).find(':') != npos) block_indent_ = indentation(line);
    return npos;
  }

 private:
  const Source& source_;
  std::string_view closer_;
  std::size_t block_indent_ = npos;
};

}  // namespace

Origin origin_at(const Source& source, std::size_t offset) {
  const std::string_view before = std::string_view(source.text).substr(0, offset);
  return {&source, static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<std::uint32_t>(count_code_points(before.substr(before.rfind('\n') + 1)) + 1)};
}

Excerpt excerpt(Origin origin) {
  if (origin.source == nullptr || origin.line == 0) return {};
  SecretTracker tracker(*origin.source);
  std::string_view rest = origin.source->text;
  std::string_view line;
  std::size_t secret = npos;
  for (std::uint32_t number = 0; number < origin.line; ++number) {
    line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    secret = tracker.next(line);
  }
  if (line.ends_with('\r')) line.remove_suffix(1);
  secret = std::min(secret, start_of_secret(line, *origin.source));
  const std::string safe = std::string(line.substr(0, secret)) + std::string(secret == npos ? "" : masked.as_text());

  constexpr std::size_t context = 100;
  const std::size_t column = std::min<std::size_t>(std::max(origin.column, 1U) - 1, count_code_points(safe));
  const std::size_t start = offset_of_code_point(safe, column > context ? column - context : 0);
  const std::size_t caret = offset_of_code_point(safe, column);
  const std::string left = (start > 0 ? "…" : "") + printable(safe.substr(start, caret - start));
  return {left + printable(shorten(safe.substr(caret), context)),
          static_cast<std::uint32_t>(count_code_points(left) + 1), secret != npos,
          secret != npos && safe.find_first_not_of("\"'", caret) >= secret};
}

}  // namespace roux
