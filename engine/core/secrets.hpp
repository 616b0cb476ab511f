#pragma once

#include <span>
#include <string_view>

#include "core/values.hpp"

namespace roux {

/// How a credential is recognised. schema/secrets.toml has the lists and says what each means.
struct Secrets {
  Texts words;
  Texts endings;
  Texts password_endings;
  Texts harmless_endings;
  Texts switches;
  Texts value_prefixes;
  /// The last parts of the schema's secret keys, and of its other keys whose names would pass for one.
  Texts secret_keys;
  Texts plain_keys;

  /// Whether a value of this name may be a credential.
  bool names_secret(std::string_view name) const;
  /// The same, for a word in a source line, which may be a misspelt key.
  bool precedes_secret(std::string_view word) const;
  /// Where the first credential starts that is one by its form alone, as a URL's password is; npos if there is none.
  std::size_t find_in(std::string_view text) const;
  /// Whether a scalar is a credential, or a list or table holds one. `name` may be empty.
  bool holds_secret(std::string_view name, Value value) const;
  /// With each credential replaced. New lists and tables live in the arena.
  Value mask(std::string_view name, Value value, Arena& arena) const;
  /// Whether the text is a number or a switch, or a path, which a name alone does not make a credential.
  bool is_harmless(std::string_view name, std::string_view text) const;
};

}  // namespace roux
