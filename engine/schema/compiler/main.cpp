// Compiles schema/ into C++: roux-compile-schema FOLDER OUTPUT.cpp DEPFILE
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <set>

#include "core/text.hpp"
#include "schema/compiler/print.hpp"
#include "schema/load.hpp"
#include "source/listing.hpp"

namespace roux {
namespace {

void write(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw Error("cannot write this file", {path});
}

/// Kept as text, which is read only under --bridge. Loading it here shows its mistakes at build time.
Release release_of(const SchemaText& file, const std::shared_ptr<const Schema>& base, Arena& arena) {
  const std::string_view version = stem_of(file.path);
  const auto extended = load_schema(base, {file}, version);
  std::vector<std::string_view> ids;
  for (const Rule& rule : extended->rules.subspan(base->rules.size())) ids.push_back(arena.text(rule.id));
  return {version, arena.text(join_path("schema/releases", file_name_of(file.path))), file.text, arena.copy(ids)};
}

void compile(const std::string& path, const std::string& output, const std::string& depfile) {
  const Listing folder(disk(), path, Listing::Reach::tree);
  std::vector<SchemaText> files;
  std::vector<SchemaText> release_files;
  std::set<std::string> inputs;
  for (const std::string_view name : folder.names()) {
    for (const Listing::File* file : folder.find(name)) {
      std::vector<SchemaText>& texts = file->folder->ends_with("/releases") ? release_files : files;
      texts.push_back({file->path(), folder.read(*file)});
      inputs.insert({file->path(), *file->folder});
    }
  }
  std::ranges::sort(files, {}, &SchemaText::path);
  const auto loaded = load_schema(std::make_shared<Schema>(), files);
  Arena arena;
  std::vector<Release> releases;
  releases.reserve(release_files.size());
  for (const SchemaText& file : release_files) releases.push_back(release_of(file, loaded, arena));
  Schema whole = *loaded;
  whole.releases = releases;
  write(output, print_as_code(whole));

  std::string rule = output + ":";
  for (const std::string& input : inputs) rule += " " + replace_all(input, " ", "\\ ");
  write(depfile, rule + "\n");
}

}  // namespace
}  // namespace roux

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw roux::Error("usage: roux-compile-schema FOLDER OUTPUT.cpp DEPFILE");
    roux::compile(argv[1], argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
