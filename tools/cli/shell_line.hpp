#pragma once

#include <string>
#include <string_view>
#include <vector>

// A shell's quoting, read and written.
namespace roux::cli {

/// A command line up to the cursor, without its quotes. The last word is the one to complete.
struct ShellLine {
  explicit ShellLine(std::string_view text) {
    for (const char c : text) add(c);
  }

  std::vector<std::string> words = {""};
  char open_quote = 0;
  bool after_backslash = false;

 private:
  void add(char c) {
    const bool is_space = c == ' ' || c == '\t' || c == '\n';
    if (after_backslash) {
      after_backslash = false;
      if (c != '\n') words.back() += c;
    } else if (c == '\\' && open_quote != '\'') {
      after_backslash = true;
    } else if (open_quote != 0 ? c == open_quote : c == '\'' || c == '"') {
      open_quote = open_quote == 0 ? c : '\0';
    } else if (!is_space || open_quote != 0) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
};

/// What to type, at the end of the line, for this text. Bash inserts a completion as it stands.
inline std::string as_typed(std::string_view text, const ShellLine& line) {
  const std::string_view special = line.open_quote == '"' ? "\"$`\\" : " !\"#$&'()*;<>?[\\]^`{|}~";
  std::string out;
  for (const char c : text) {
    if (line.open_quote == '\'') {
      out += c == '\'' ? R"('\'')" : std::string(1, c);
    } else if (line.open_quote == '"' && c == '!') {
      out += R"("\!")";
    } else {
      out.append(special.find(c) == std::string_view::npos ? "" : "\\").push_back(c);
    }
  }
  return line.after_backslash && out.starts_with('\\') ? out.substr(1) : out;
}

}  // namespace roux::cli
