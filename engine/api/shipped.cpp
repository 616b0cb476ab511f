// Finds the catalogue that came with this library, wherever the two were put.
#include <dlfcn.h>

#include "api/build_config.hpp"
#include "api/state.hpp"
#include "source/files.hpp"

namespace roux {
namespace {

/// The shared library or program that holds this code.
std::string own_file() {
  static const char marker = 0;
  Dl_info info{};
  const bool is_library =
      dladdr(&marker, &info) != 0 && std::string_view(info.dli_fname).find(".so") != std::string_view::npos;
  return real_path(is_library ? info.dli_fname : "/proc/self/exe");
}

}  // namespace

std::string find_shipped_catalog() {
  const std::string file = own_file();
  for (const std::string_view place : build_config::catalog_places) {
    std::string found = real_path(place.starts_with('/') ? std::string(place) : join_path(folder_of(file), place));
    if (!found.empty()) return found;
  }
  throw Error("cannot find the shipped catalogue, `recipes.d`, from here", {file});
}

std::string_view version() { return build_config::version; }

}  // namespace roux
