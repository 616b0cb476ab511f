#pragma once

#include <span>
#include <string>

#include "roux/estimate.hpp"

// How an estimate's figures are shown, wherever they are.
namespace roux {

/// "61.3 GiB".
std::string gibibytes(double bytes);
/// "12,480".
std::string with_commas(double number);
/// "84%".
std::string percent(double share);

struct BarScale {
  double gpu_bytes = 0;   ///< 0 if it is unknown.
  double most_bytes = 0;  ///< Of all the bars that are shown together.
  std::size_t width = 0;
  bool colour = false;
};

/// The parts stacked, with a mark where the GPU's memory ends.
std::string memory_bar(std::span<const Estimate::Part> parts, const BarScale& scale);
std::string bar_legend(std::span<const Estimate::Part> parts, bool colour);

}  // namespace roux
