#include <algorithm>
#include <optional>
#include <set>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

using Row = std::vector<std::string>;

std::size_t width(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }));
}

std::string align(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows)
    std::ranges::transform(row, widths, widths.begin(),
                           [](const std::string& cell, std::size_t most) { return std::max(most, width(cell)); });
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += row[i] + std::string(i + 1 < row.size() ? widths[i] + 2 - width(row[i]) : 0, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

class Listing {
 public:
  explicit Listing(const Arguments& arguments) : format_(arguments.one("--format")), shown_(arguments.all("--show")) {
    if (arguments.has("--where")) filter_.emplace(arguments.one("--where"));
    for (const std::string& param : filter_ ? filter_->own_params() : Row())
      unknown_.emplace(param, Error("unknown name `" + param + "`: no recipe has such a param, and text needs quotes"));
    if (shown_.empty() && format_ == "table") shown_ = {"num_gpus", "gpu", "precision"};
    describes_ = !arguments.has("--show");
  }

  bool needs_config() const { return filter_ || format_ != "names"; }

  void add(const FileInfo& file, const Config* config) {
    for (const Member& param : config == nullptr ? std::span<const Member>() : config->params().as_table())
      known_.emplace(param.key);
    resolved_any_ = resolved_any_ || config != nullptr;
    if (filter_ && !filter_->matches(*config)) return;
    if (format_ == "names") {
      lines_.push_back(printable(file.name) + '\n');
    } else {
      format_ == "json" ? add_json(file, *config) : add_row(file, *config);
    }
  }

  std::string text() const {
    for (const auto& [name, error] : unknown_) {
      if (resolved_any_ && !known_.contains(name)) throw Error(error);
    }
    if (format_ == "json") return json_array(lines_, 0) + '\n';
    std::string names;
    for (const std::string& line : lines_) names += line;
    if (format_ == "names" || rows_.empty()) return names;
    std::vector<Row> rows = {{"name"}};
    rows[0].insert(rows[0].end(), shown_.begin(), shown_.end());
    rows[0].emplace_back(describes_ ? "description" : "");
    rows.insert(rows.end(), rows_.begin(), rows_.end());
    return align(rows);
  }

 private:
  /// A param that only some recipes declare is absent in the others.
  Value value(const Config& config, const std::string& key) {
    try {
      return config.get_masked(key);
    } catch (const Error& error) {
      unknown_.emplace(key, error);
      return {};
    }
  }

  void add_row(const FileInfo& file, const Config& config) {
    Row& row = rows_.emplace_back(Row{printable(file.name)});
    for (const std::string& key : shown_) {
      const Value cell = value(config, key);
      row.push_back(cell.is_absent() ? "-" : (cell.is_text() ? printable(cell.as_text()) : cell.json()));
    }
    row.push_back((file.known_issue.empty() ? "" : "[known issue] ") + (describes_ ? printable(file.description) : ""));
  }

  void add_json(const FileInfo& file, const Config& config) {
    const auto object = [&](const std::vector<std::string>& keys) {
      std::string text;
      for (const std::string& key : keys)
        text += (text.empty() ? "" : ", ") + json_text(key) + ": " + value(config, key).json();
      return "{" + text + "}";
    };
    std::vector<std::string> params;
    for (const Member& param : config.params().as_table()) params.emplace_back(param.key);
    lines_.push_back("{\n  \"name\": " + json_text(file.name) + ",\n  \"file\": " + json_text(file.path) +
                     ",\n  \"description\": " + json_text(file.description) +
                     ",\n  \"known_issue\": " + (file.known_issue.empty() ? "null" : json_text(file.known_issue)) +
                     ",\n  \"params\": " + object(params) + ",\n  \"values\": " + object(shown_) + "\n}");
  }

  std::string format_;
  std::vector<std::string> shown_;
  bool describes_ = false;
  std::optional<Filter> filter_;
  std::vector<std::string> lines_;
  std::vector<Row> rows_;
  std::map<std::string, Error> unknown_;
  std::set<std::string, std::less<>> known_;
  bool resolved_any_ = false;
};

Status run(const Arguments& arguments) {
  Listing listing(arguments);
  const Catalog& catalog = open_catalog(arguments);
  Status status = done;
  std::set<std::string> reported;
  for (const FileInfo& file : catalog.recipes(arguments.has("GLOB") ? arguments.one("GLOB") : "*")) {
    std::optional<Config> config;
    try {
      if (listing.needs_config()) config = catalog.resolve(file.name, {.check = false, .history = false});
    } catch (const Error& error) {
      if (reported.insert(error.diagnostics()[0].position.text()).second) print_diagnostics(error.diagnostics());
      status = trouble;
      continue;
    }
    listing.add(file, config ? &*config : nullptr);
  }
  print(listing.text());
  return status;
}

std::vector<Option> options() {
  return {
      recipe_option("GLOB", "Only names that match; quote it for the shell", false),
      {"--where", "FORMULA", "Only recipes for which this holds"},
      {"--show", "KEY", "A column with this key, variable or param", Option::Takes::many, Option::Offer::keys},
      format_option({"table", "names", "json"}),
  };
}

}  // namespace

const Command list_command = {"list", "Find recipes by name or by value", options,
                              R"(  roux list 'deepseek_v3_*_gb300_*'
  roux list --where "gpu == 'gb300' and model.cuda_graph_impl == 'full_iteration'" --show train.global_batch_size)",
                              run};

}  // namespace roux::cli
