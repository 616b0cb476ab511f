#include "roux/reference.hpp"

#include "api/state.hpp"
#include "reference/reference.hpp"

namespace roux::reference {

std::string overview(const Catalog* catalog) { return overview(*schema_of(catalog)); }
std::string entry(std::string_view name, const Catalog* catalog) { return entry(*schema_of(catalog), name); }
std::string markdown(const Catalog* catalog) { return markdown(*schema_of(catalog)); }
std::string json_schema(const Catalog* catalog) { return json_schema(*schema_of(catalog)); }
std::string classes() { return classes(schema_of(nullptr)); }
std::vector<KeyName> key_names(const Catalog* catalog) { return key_names(*schema_of(catalog)); }
std::vector<std::string> waivable_ids() { return waivable_ids(*schema_of(nullptr)); }

}  // namespace roux::reference
