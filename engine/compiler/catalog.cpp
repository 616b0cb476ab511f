// Parses recipes.d/ into the table of catalog/prebuilt.hpp.
#include <map>
#include <utility>

#include "compiler/compiler.hpp"
#include "compiler/print.hpp"
#include "core/diagnostics.hpp"
#include "source/packed.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

/// One array for many texts, which keeps them side by side, so that a start touches few pages.
class Pool {
 public:
  explicit Pool(std::string_view name) : name_(name) {}

  /// Gives the code for a view of the text.
  std::string add(std::string_view text) {
    literals_ += '\n' + string_literal(text);
    return formatted("{{{} + {}, {}}}", name_, std::exchange(size_, size_ + text.size()), text.size());
  }

  std::string declaration() const { return formatted("constexpr char {}[] = \"\"{};\n", name_, literals_); }

 private:
  std::string_view name_;
  std::string literals_;
  std::size_t size_ = 0;
};

}  // namespace

std::string compile_catalog(const Listing& listing) {
  std::map<std::string, const Listing::File*> by_path;
  for (const std::string_view name : listing.names()) {
    const Listing::File* file = listing.find(name).front();
    by_path.emplace(file->path(), file);
  }
  Pool names("names");
  Pool contents("contents");
  std::map<std::string_view, std::string> rows;
  for (const auto& [path, file] : by_path) {
    try {
      Source source{path, listing.read(*file)};
      prepare_text(source);
      Arena arena;
      const std::string packed = contents.add(pack(parse_toml(source, arena, arena)));
      rows[file->name()] =
          formatted("{{{}, {}, {}U, {}}},\n", names.add(file->name()),
                    contents.add(path.substr(listing.path().size() + 1)), digest_of(source.text), packed);
    } catch (const Error&) {
      // roux reports a file's mistakes when it is used, so they must not keep roux from being built.
      continue;
    }
  }
  std::string table;
  for (const auto& [name, row] : rows) table += row;
  return formatted(
      "// Generated from recipes.d/.\n#include \"catalog/prebuilt.hpp\"\nnamespace roux {{\n{}{}"
      "constexpr PrebuiltFile files[] = {{\n{}}};\n"
      "std::span<const PrebuiltFile> prebuilt_files() {{ return files; }}\n}}\n",
      names.declaration(), contents.declaration(), table);
}

}  // namespace roux
