#include "source/listing.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support.hpp"

namespace roux::testing {
namespace {

using Reach = Listing::Reach;

std::string paths(const std::vector<const Listing::File*>& files) {
  std::string text;
  for (const Listing::File* file : files) text += file->path() + ' ';
  return text;
}

/// All that a listing has to tell.
std::string contents(const Listing& listing) {
  std::string text = "schemas: " + paths(listing.schema_files());
  for (const std::string_view name : listing.names()) {
    text += '\n' + std::string(name) + ": " + paths(listing.find(name));
    for (const Listing::File* file : listing.find(name)) text += listing.read(*file);
  }
  return text;
}

/// Right for some files, wrong for others, and silent on the rest.
std::string_view guess_folder(std::string_view name) {
  static std::string path;
  path = (name.size() % 2 == 0 ? "a/" : "") + std::string(name) + ".toml";
  return name.starts_with('a') || name.starts_with('b') ? std::string_view(path) : std::string_view();
}

}  // namespace

TEST_CASE("property: a lookup in a tree of unique names finds what the full listing finds, whatever its guide says") {
  const std::vector<std::string> words = {"a", "b", "ab", "sites"};
  for (std::uint32_t seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    std::vector<FileText> files = {{"top.schema.toml", ""}};
    std::vector<std::string> names = {"nowhere", "top.schema"};
    for (int i = 0; i < 20; ++i) {
      std::string folder;
      for (std::size_t depth = random.below(4); depth > 0; --depth) folder += random.pick(words) + '/';
      files.push_back({folder + names.emplace_back(random.pick(words) + std::to_string(i)) + ".toml", ""});
    }
    random.shuffle(names);
    const auto memory = files_in_memory("top", files);
    const Listing full(memory, "top", Reach::tree);
    const Listing used(memory, "top", Reach::unique_tree, guess_folder);
    for (const std::string& name : names) {
      REQUIRE(paths(Listing(memory, "top", Reach::unique_tree).find(name)) == paths(full.find(name)));
      REQUIRE(paths(used.find(name)) == paths(full.find(name)));
    }
    REQUIRE(full.names().size() == 20);
    REQUIRE(contents(used) == contents(full));
  }
}

TEST_CASE("files in memory and on the disk are listed alike") {
  namespace fs = std::filesystem;
  const fs::path top = fs::temp_directory_path() / ("roux-listing-" + std::to_string(getpid()));
  std::vector<FileText> files;
  for (const char* path : {"a.toml", "x/a.toml", "x/y/b.toml", "x-1/é c.toml", "x.toml", "d.toml/e.toml", ".f.toml",
                           ".git/g.toml", "x/pyproject.toml", "notes.txt", "p.schema.toml", "x/y/q.schema.toml"}) {
    files.push_back({path, std::string("# ") + path});
    fs::create_directories((top / path).parent_path());
    std::ofstream(top / path) << files.back().text;
  }
  const auto memory = files_in_memory(top, files);
  for (const Reach reach : {Reach::folder, Reach::tree})
    CHECK(contents(Listing(memory, top, reach)) == contents(Listing(disk(), top, reach)));
  const Listing listing(memory, top, Reach::tree);
  CHECK(join(listing.names(), ",") == "a,b,e,x,é c");
  CHECK(listing.schema_files().size() == 2);
  fs::remove_all(top);
}

}  // namespace roux::testing
