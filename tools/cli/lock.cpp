#include "roux/lock.hpp"

#include <filesystem>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

std::string summary(const std::string& path, const Lock& lock, const std::string& verb) {
  const std::size_t count = lock.fingerprints.size();
  return printable(path) + ": " + std::to_string(count) + (count == 1 ? " recipe " : " recipes ") + verb + '\n';
}

Status check(const Catalog& catalog, const std::string& path) {
  const Lock locked = Lock::read(path);
  const Drift drift = Lock::of(catalog).drift_from(locked);
  if (!locked.covers_jobs()) {
    print_note(printable(path) +
               ": warning: a lock of format 1 does not cover GPU counts and node sizes; `roux lock` adds them\n");
  }
  if (drift.empty()) {
    print(summary(path, locked, "unchanged"));
    return done;
  }
  print(drift.text());
  print_note(printable(path) + " is out of date: `roux impact` shows the changes, and `roux lock` accepts them\n");
  return refused;
}

Status run(const Arguments& arguments) {
  const Catalog& catalog = open_catalog(arguments);
  const std::string path = Lock::path_for(catalog);
  std::error_code error;
  if (catalog.roots().size() == 1 && !arguments.has("--root") && std::filesystem::exists("roux.lock", error) &&
      !std::filesystem::equivalent("roux.lock", path, error)) {
    throw Error({{.message = "no root is named, so this would take the shipped catalogue's lock and not this one",
                  .position = {"roux.lock"},
                  .help = {"add --root ."}}});
  }
  if (arguments.has("--check")) return check(catalog, path);
  const Lock lock = Lock::of(catalog);
  write_file(path, lock.text());
  print(summary(path, lock, "locked"));
  return done;
}

std::vector<Option> options() {
  return {flag_option("--check", "Write nothing; name the recipes that drifted, were added or were removed")};
}

}  // namespace

const Command lock_command = {"lock", "Record a fingerprint of each recipe of the first root, in its roux.lock",
                              options,
                              R"(  roux lock --root recipes
  roux lock --check --root recipes)",
                              run};

}  // namespace roux::cli
