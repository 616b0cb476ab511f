#include "source/toml_guard.hpp"

#include <algorithm>
#include <vector>

#include "core/diagnostics.hpp"
#include "core/limits.hpp"

namespace roux {
namespace {

/// The offset just past the string that starts at `start`.
std::size_t skip_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string_view triple = quote == '"' ? R"(""")" : "'''";
  const bool multi_line = text.substr(start).starts_with(triple);
  for (std::size_t at = start + (multi_line ? 3 : 1); at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (!multi_line && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    } else if (multi_line && text.substr(at).starts_with(triple)) {
      return std::min({text.find_first_not_of(quote, at), at + 5, text.size()});
    }
  }
  return text.size();
}

class Guard {
 public:
  explicit Guard(const Source& source) : source_(source), text_(source.text) {}

  void run() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '"' || c == '\'') {
        const std::size_t end = skip_string(text_, at_);
        lengthen_key(std::max<std::size_t>(end - at_, 2) - 2);
        at_ = end;
      } else if (c == '#') {
        at_ = text_.find('\n', at_);
      } else {
        if (is_word_character(c) || c == '-') {
          lengthen_key(1);
        } else if (c != ' ') {
          punctuation(c);
        }
        ++at_;
      }
    }
  }

 private:
  void lengthen_key(std::size_t bytes) {
    if (!in_value_) key_bytes_ += bytes;
    if (key_bytes_ > limits::key_bytes) refuse_long_key(origin_at(source_, at_));
  }

  void punctuation(char c) {
    key_bytes_ = 0;
    switch (c) {
      case '.':
        if (!in_value_) add_key();
        break;
      case '=':
        add_key();
        in_value_ = true;
        break;
      case '[':
      case '{': open(c); break;
      case ']':
      case '}': close(); break;
      case ',':
      case '\n':
        depth_ = open_.empty() ? header_depth_ : open_.back().depth;
        in_value_ = !open_.empty() && open_.back().is_list;
        break;
      default:
        if (static_cast<unsigned char>(c) > 0x7F) refuse_character();
    }
  }

  void open(char bracket) {
    if (!in_value_ && open_.empty()) {
      depth_ = 0;
      add_key();
      return;
    }
    if (bracket == '[') deepen();
    open_.push_back({depth_, bracket == '['});
    in_value_ = bracket == '[';
    if (open_.size() > limits::nesting) refuse_depth();
  }

  void close() {
    if (open_.empty()) {
      header_depth_ = depth_;
    } else {
      open_.pop_back();
    }
  }

  void add_key() {
    if (++keys_ > limits::keys_in_file) {
      refuse(formatted("the file has more than the limit of {} keys and key parts", limits::keys_in_file));
    }
    deepen();
  }

  void deepen() {
    if (++depth_ > limits::nesting) refuse_depth();
  }

  [[noreturn]] void refuse_depth() const {
    refuse(formatted("keys and values nest deeper than the limit of {}", limits::nesting));
  }

  [[noreturn]] void refuse_character() const {
    const std::string_view rest = text_.substr(at_);
    const auto starts_one_of = [&](std::string_view characters) {
      return characters.find(rest.substr(0, offset_of_code_point(rest, 1))) != std::string_view::npos;
    };
    if (starts_one_of("“”„‘’")) refuse("this is a curly quote; TOML needs a straight one");
    if (starts_one_of("\u00A0\u2002\u2003\u2009\u200B\u202F\u3000\uFEFF")) {
      refuse("this is a non-breaking or other Unicode space; TOML needs a plain one");
    }
    if (starts_one_of("−–—")) refuse("this is a Unicode dash; TOML needs a plain minus sign");
    refuse("a character outside ASCII must stand in quotes");
  }

  [[noreturn]] void refuse(std::string message) const { fail(origin_at(source_, at_), std::move(message)); }

  struct Bracket {
    std::size_t depth;
    bool is_list;
  };

  const Source& source_;
  std::string_view text_;
  std::vector<Bracket> open_;
  std::size_t at_ = 0;
  std::size_t keys_ = 0;
  std::size_t key_bytes_ = 0;
  std::size_t depth_ = 0;
  std::size_t header_depth_ = 0;
  bool in_value_ = false;
};

}  // namespace

void refuse_long_key(Origin origin) {
  fail(origin, formatted("the key is longer than the limit of {} bytes", limits::key_bytes));
}

void guard_toml(const Source& source) { Guard(source).run(); }

}  // namespace roux
