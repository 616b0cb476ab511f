#pragma once

#include <string>

#include "source/listing.hpp"

// Each gives the C++ that puts a folder's data into the library, or throws roux::Error.
namespace roux {

std::string compile_schema(const Listing& folder);
std::string compile_catalog(const Listing& listing);

}  // namespace roux
