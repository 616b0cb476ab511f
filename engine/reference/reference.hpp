#pragma once

#include <memory>
#include <string>
#include <vector>

#include "roux/reference.hpp"
#include "schema/schema.hpp"

// The forms of roux/reference.hpp, for a schema that is at hand.
namespace roux::reference {

std::string overview(const Schema& schema);
std::string entry(const Schema& schema, std::string_view name);
std::string markdown(const Schema& schema);
std::string json_schema(const Schema& schema);
std::string classes(const std::shared_ptr<const Schema>& schema);
std::vector<KeyName> key_names(const Schema& schema);
std::vector<std::string> waivable_ids(const Schema& schema);

}  // namespace roux::reference
