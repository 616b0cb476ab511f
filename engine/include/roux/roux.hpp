#pragma once

// The whole C++ API.
#include "roux/catalog.hpp"
#include "roux/config.hpp"
#include "roux/diagnostic.hpp"
#include "roux/diff.hpp"
#include "roux/job.hpp"
#include "roux/request.hpp"
#include "roux/value.hpp"
