// Compiled once for all the files of the command.

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

#include "roux/roux.hpp"
