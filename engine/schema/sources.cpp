#include "schema/sources.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace roux {

namespace {

bool is_weight(Value value) { return value.is_number() || (value.is_text() && parse_float(trim(value.as_text()))); }

DataSources read_columns(std::span<const Value> columns) {
  const auto paths = columns[0].as_list();
  const Value weights = columns.size() > 1 ? columns[1] : Value::null();
  if (columns.size() > 2 || (weights.is_set() && (!weights.is_list() || weights.as_list().size() != paths.size())))
    return {{},
            Problem{"a blend is a list of paths and a list of as many weights", R"(as in [["/a", "/b"], [0.7, 0.3]])"}};
  DataSources read;
  for (std::size_t i = 0; i < paths.size(); ++i)
    read.list.push_back({paths[i], weights.is_set() ? weights.as_list()[i] : Value()});
  return read;
}

}  // namespace

DataSources read_sources(Value list) {
  const auto items = list.as_list();
  if (!items.empty() && items[0].is_list()) return read_columns(items);
  const bool weighted = std::ranges::any_of(items, is_weight) && (items.size() % 2 == 0 || is_weight(items[0]));
  DataSources read;
  for (std::size_t i = 0; i < items.size(); i += weighted ? 2 : 1) {
    if (weighted && (i + 1 == items.size() || !is_weight(items[i])))
      return {{}, Problem{"weights and paths go in pairs, the weight first", R"(as in ["0.7", "/a", "0.3", "/b"])"}};
    read.list.push_back(weighted ? DataSource{items[i + 1], items[i]} : DataSource{items[i], {}});
  }
  return read;
}

Value write_sources(std::span<const DataSource> sources, Type type, Arena& arena) {
  const bool in_columns = type.items().has(Type::list);
  std::vector<Value> items;
  std::vector<Value> weights;
  for (const auto& [path, weight] : sources) {
    if (in_columns && weight.is_text()) {
      weights.push_back(Value::real(parse_float(trim(weight.as_text())).value_or(0)));
    } else if (!weight.is_absent()) {
      (in_columns ? weights : items).push_back(weight);
    }
    items.push_back(path);
  }
  if (!in_columns) return make_list(arena, items);
  return make_list(arena,
                   std::array{make_list(arena, items), weights.empty() ? Value::null() : make_list(arena, weights)});
}

}  // namespace roux
