// Parses the shipped catalogue into C++: roux-compile-catalog FOLDER OUTPUT.cpp DEPFILE
#include <cstdio>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "core/diagnostics.hpp"
#include "core/text.hpp"
#include "source/listing.hpp"
#include "source/packed.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

void write(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw Error("cannot write this file", {path});
}

/// One array for many texts, which keeps them side by side, so that a start touches few pages.
class Pool {
 public:
  explicit Pool(std::string_view name) : name_(name) {}

  /// Gives the code for a view of the text.
  std::string add(std::string_view text) {
    literals_ += "\n\"";
    for (const char c : text)
      literals_ += is_word_character(c) ? std::string(1, c) : formatted("\\{:03o}", static_cast<unsigned char>(c));
    literals_ += '"';
    return formatted("{{{} + {}, {}}}", name_, std::exchange(size_, size_ + text.size()), text.size());
  }

  std::string declaration() const { return formatted("constexpr char {}[] = \"\"{};\n", name_, literals_); }

 private:
  std::string_view name_;
  std::string literals_;
  std::size_t size_ = 0;
};

void compile(const std::string& folder, const std::string& output, const std::string& depfile) {
  const Listing listing(disk(), folder, Listing::Reach::tree);
  std::map<std::string, const Listing::File*> by_path;
  for (const std::string_view name : listing.names()) {
    const Listing::File* file = listing.find(name).front();
    by_path.emplace(file->path(), file);
  }
  Pool names("names");
  Pool contents("contents");
  std::map<std::string_view, std::string> rows;
  std::set<std::string> inputs = {folder};
  for (const auto& [path, file] : by_path) {
    inputs.insert({path, *file->folder});
    try {
      Source source{path, listing.read(*file)};
      prepare_text(source);
      Arena arena;
      const std::string packed = contents.add(pack(parse_toml(source, arena, arena)));
      rows[file->name()] = formatted("{{{}, {}, {}U, {}}},\n", names.add(file->name()),
                                     contents.add(path.substr(folder.size() + 1)), digest_of(source.text), packed);
    } catch (const Error&) {
      // roux reports a file's mistakes when it is used, so they must not keep roux from being built.
      continue;
    }
  }
  std::string table;
  for (const auto& [name, row] : rows) table += row;
  write(output, formatted("// Generated from recipes.d/.\n#include \"catalog/prebuilt.hpp\"\nnamespace roux {{\n{}{}"
                          "constexpr PrebuiltFile files[] = {{\n{}}};\n"
                          "std::span<const PrebuiltFile> prebuilt_files() {{ return files; }}\n}}\n",
                          names.declaration(), contents.declaration(), table));

  std::string rule = output + ":";
  for (const std::string& input : inputs) rule += " " + replace_all(input, " ", "\\ ");
  write(depfile, rule + "\n");
}

}  // namespace
}  // namespace roux

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw roux::Error("usage: roux-compile-catalog FOLDER OUTPUT.cpp DEPFILE");
    roux::compile(argv[1], argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
