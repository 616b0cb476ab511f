// Records a catalogue's listings: roux-record-listings FOLDER OUTPUT [DEPFILE]
// Run by `meson install`, it takes relative paths from the prefix.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/text.hpp"
#include "source/files.hpp"

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw roux::Error("usage: roux-record-listings FOLDER OUTPUT [DEPFILE]");
    const char* installed = std::getenv("MESON_INSTALL_DESTDIR_PREFIX");  // NOLINT(concurrency-mt-unsafe): one thread
    const std::filesystem::path prefix = installed == nullptr ? "" : installed;
    std::vector<std::string> folders;
    const std::string recorded = roux::record_listings(prefix / argv[1], folders);
    if (!(std::ofstream(prefix / argv[2]) << recorded << std::flush))
      throw roux::Error("cannot write this file", {argv[2]});
    for (std::string& folder : folders) folder = roux::replace_all(folder, " ", "\\ ");
    if (argc > 3) std::ofstream(argv[3]) << argv[2] << ": " << roux::join(folders, " ") << '\n';
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
