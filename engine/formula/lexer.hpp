#pragma once

#include <string_view>

#include "core/arena.hpp"
#include "roux/value.hpp"

namespace roux {

struct Token {
  enum class Type : std::uint8_t { end, literal, name, symbol };

  Type type = Type::end;
  std::string_view text;  ///< A name includes its dots. Keywords are symbols.
  Value value;            ///< Of a literal.
  std::size_t offset = 0;
};

/// Splits a formula into tokens. Throws FormulaError.
class Lexer {
 public:
  Lexer(std::string_view text, Arena& arena) : text_(text), arena_(arena) {}
  Token next();

 private:
  Value number();
  Value quoted_text();
  void escape(std::string& text);
  void word(Token& token);
  void symbol();
  [[noreturn]] void refuse(std::string message, std::string help = {}) const;

  std::string_view text_;
  Arena& arena_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
};

/// Whether a formula could not read a name that is spelt so.
bool is_reserved_word(std::string_view word);

}  // namespace roux
