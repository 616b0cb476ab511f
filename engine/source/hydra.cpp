#include "source/hydra.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/diagnostics.hpp"
#include "core/limits.hpp"
#include "core/values.hpp"
#include "source/toml_guard.hpp"

namespace roux {
namespace {

constexpr std::string_view escapable = "\\()[]{}:=, \t";

bool is_one_of_characters(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Digits may be grouped by single underscores.
std::optional<std::string> without_underscores(std::string_view word) {
  std::string digits;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (word[i] != '_') {
      digits += word[i];
    } else if (i == 0 || i + 1 == word.size() || !is_digit(word[i - 1]) || !is_digit(word[i + 1])) {
      return std::nullopt;
    }
  }
  return digits;
}

class Parser {
 public:
  struct NotAValue {};

  Parser(std::string_view text, Origin origin, Arena& arena) : rest_(text), origin_(origin), arena_(arena) {}

  Value whole() {
    const Value made = value(0);
    if (!trim(rest_).empty()) throw NotAValue();
    return made;
  }

 private:
  bool take(char c) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <class Item>
  void sequence(char close, Item item) {
    if (take(close)) return;
    item();
    while (take(',')) item();
    if (!take(close)) throw NotAValue();
  }

  Value value(std::size_t depth) {
    if (depth > limits::nesting)
      fail(origin_, formatted("the value nests deeper than the limit of {}", limits::nesting));
    if (take('[')) {
      std::vector<Value> items;
      sequence(']', [&] { items.push_back(value(depth + 1)); });
      return Value::list(arena_.copy(items));
    }
    if (take('{')) return table(depth);
    for (const char quote : {'"', '\''}) {
      if (take(quote)) return Value::text(arena_.text(up_to(quote)));
    }
    return scalar(word(true));
  }

  Value table(std::size_t depth) {
    std::vector<Member> members;
    sequence('}', [&] {
      const std::string_view key = arena_.text(word(false));
      if (!take(':')) throw NotAValue();
      if (key.size() > limits::key_bytes) refuse_long_key(origin_);
      members.push_back({key, value(depth + 1)});
    });
    std::ranges::sort(members, {}, &Member::key);
    if (std::ranges::adjacent_find(members, {}, &Member::key) != members.end())
      fail(origin_, "a table has a key twice");
    return make_table(arena_, members);
  }

  /// In quotes, a backslash is an escape only in a run that ends at a quote.
  std::string up_to(char quote) {
    std::string text;
    for (std::size_t at = 0, backslashes = 0; at < rest_.size(); ++at) {
      if (rest_[at] == quote) {
        text.erase(text.size() - (backslashes + 1) / 2);
        if (backslashes % 2 == 0) {
          rest_.remove_prefix(at + 1);
          return text;
        }
      }
      backslashes = rest_[at] == '\\' ? backslashes + 1 : 0;
      text += rest_[at];
    }
    throw NotAValue();
  }

  std::string word(bool with_colons) {
    std::string text;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_[0];
      if (c == '\\' && rest_.size() > 1 && is_one_of_characters(rest_[1], escapable)) {
        rest_.remove_prefix(1);
      } else if (!is_word_character(c) && !is_one_of_characters(c, "/-\\+.$%*@?| \t") && !(with_colons && c == ':')) {
        break;
      }
      text += rest_[0];
    }
    if (trim(text).empty()) throw NotAValue();
    return std::string(trim(text));
  }

  Value scalar(const std::string& text) const {
    const std::string plain = lower(text);
    if (plain == "null") return Value::null();
    if (plain == "true" || plain == "false") return Value::boolean(plain == "true");
    if (text == "None")
      fail(origin_, "`None` is ambiguous: it would be text, not Python's None",
           "write `null`, or put quotes around it");
    const auto number = without_underscores(std::string_view(plain).substr(plain[0] == '+' ? 1 : 0));
    if (number && !number->empty()) {
      if (const auto whole = plain_integer(*number)) return Value::integer(*whole);
      const bool may_be_real =
          number->find_first_of(".e") != std::string::npos || number->ends_with("inf") || plain == "nan";
      if (const auto real = may_be_real ? parse_float(*number) : std::nullopt) return Value::real(*real);
    }
    return Value::text(arena_.text(text));
  }

  std::string_view rest_;
  Origin origin_;
  Arena& arena_;
};

}  // namespace

std::optional<Value> parse_hydra_value(std::string_view text, Origin origin, Arena& arena) {
  try {
    return Parser(text, origin, arena).whole();
  } catch (const Parser::NotAValue&) {
    return std::nullopt;
  }
}

bool is_hydra_keyword(std::string_view text) {
  constexpr std::array<std::string_view, 5> keywords = {"true", "false", "null", "inf", "nan"};
  return std::ranges::find(keywords, lower(text)) != keywords.end();
}

std::string hydra_quoted(std::string_view text) {
  // Between single quotes, TOML too leaves a backslash alone.
  const char quote = text.find_first_of("\"\\") == std::string_view::npos ? '"' : '\'';
  std::string out(1, quote);
  std::size_t backslashes = 0;
  for (const char c : text) {
    if (c == quote) out.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out.append(backslashes, '\\') + quote;
}

bool omegaconf_would_alter(Value value) {
  if (value.is_text()) return value.as_text() == "???" || value.as_text().find("${") != std::string_view::npos;
  if (value.is_list()) return std::ranges::any_of(value.as_list(), omegaconf_would_alter);
  return value.is_table() && std::ranges::any_of(value.as_table(), omegaconf_would_alter, &Member::value);
}

}  // namespace roux
