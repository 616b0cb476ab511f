// Prints the seconds for each call through the C++ API: resolve with a new override, check, and emit JSON.
#include <chrono>
#include <cstdio>
#include <future>
#include <string>
#include <vector>

#include "roux/catalog.hpp"

namespace {

using Clock = std::chrono::steady_clock;

std::int64_t count_calls(const roux::Catalog& catalog, const std::string& recipe, Clock::time_point deadline) {
  std::int64_t calls = 0;
  while (Clock::now() < deadline) {
    const roux::Request request{.set = {{"rng.seed", std::to_string(++calls)}}};
    if (catalog.resolve(recipe, request).emit().empty()) throw roux::Error("the config is empty");
  }
  return calls;
}

double seconds_per_call(const roux::Catalog& catalog, const std::string& recipe, int milliseconds, int threads) {
  const Clock::time_point start = Clock::now();
  const Clock::time_point deadline = start + std::chrono::milliseconds(milliseconds);
  std::vector<std::future<std::int64_t>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers)
    worker = std::async(std::launch::async, [&] { return count_calls(catalog, recipe, deadline); });
  std::int64_t calls = 0;
  for (auto& worker : workers) calls += worker.get();
  return std::chrono::duration<double>(Clock::now() - start).count() / static_cast<double>(calls);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw roux::Error("usage: embedded-cpp CATALOGUE RECIPE MILLISECONDS THREADS");
  const roux::Catalog catalog({.use_environment = false, .shipped = argv[1]});
  std::printf("%.9f\n", seconds_per_call(catalog, argv[2], std::stoi(argv[3]), std::stoi(argv[4])));
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
