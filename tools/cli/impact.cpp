#include "roux/impact.hpp"

#include <filesystem>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

/// Without a root, the shipped catalogue is compared. Outside its checkout, that would pass for the user's own recipes.
void require_intended_root(const Catalog& catalog, const Arguments& arguments) {
  if (catalog.roots().size() > 1 || arguments.has("--root")) return;
  std::error_code error;
  const std::string here = std::filesystem::current_path(error) / "";
  const std::string checkout = std::filesystem::path(catalog.roots()[0]).parent_path() / "";
  if (here.starts_with(checkout)) return;
  throw Error(
      {Diagnostic{.message = "no root is named, so this would compare the shipped catalogue and not your recipes",
                  .help = {"add --root DIR"}}});
}

Catalog earlier_state(const Catalog& now, const Arguments& arguments) {
  if (arguments.has("--before")) return now.with_first_root(arguments.one("--before"));
  require_intended_root(now, arguments);
  return now.at_revision(arguments.one("--since"));
}

Status run(const Arguments& arguments) {
  if (arguments.has("--since") == arguments.has("--before")) throw Error("give one of --since REV and --before DIR");
  const Catalog& now = open_catalog(arguments);
  const Impact impact(earlier_state(now, arguments), now);
  print(impact.render(diff_format_named(arguments.one("--format"))));
  return impact.differs() ? refused : done;
}

std::vector<Option> options() {
  return {
      {"--since", "REV", "Compare the first root with what git has of it at this revision"},
      {"--before", "DIR", "Compare the first root with this earlier copy of it", Option::Takes::one,
       Option::Offer::folders},
      format_option({"text", "json", "markdown"}),
  };
}

}  // namespace

const Command impact_command = {"impact", "Show every recipe that an edit changes", options,
                                R"(  roux impact --since HEAD
  roux impact --root recipes --since origin/main --format markdown)",
                                run};

}  // namespace roux::cli
