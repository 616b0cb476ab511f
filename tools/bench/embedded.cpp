// Prints the seconds for each call through the C++ API. A `resolve` has a new override, is checked, and emits JSON.
// A `rescale` also changes the GPUs and the batch, so that the estimate and the rules on the layout run again.
#include <chrono>
#include <cstdio>
#include <future>
#include <string>
#include <vector>

#include "roux/fit.hpp"

namespace {

using Clock = std::chrono::steady_clock;

struct Task {
  std::string work;
  roux::Catalog catalog;
  std::string recipe;

  bool gives_a_result(roux::Request request) const {
    if (work == "fit") return roux::fit(catalog, recipe, request).chosen.has_value();
    if (work == "rescale") request.gpus = 512;
    request.check = work != "estimate";
    const roux::Config config = catalog.resolve(recipe, request);
    return request.check ? !config.emit().empty() : config.estimate().peak_bytes.has_value();
  }
};

std::int64_t count_calls(const Task& task, Clock::time_point deadline) {
  std::int64_t calls = 0;
  while (Clock::now() < deadline) {
    if (!task.gives_a_result({.set = {{"rng.seed", std::to_string(++calls)}}})) throw roux::Error("there is no result");
  }
  return calls;
}

double seconds_per_call(const Task& task, int milliseconds, int threads) {
  const Clock::time_point start = Clock::now();
  const Clock::time_point deadline = start + std::chrono::milliseconds(milliseconds);
  std::vector<std::future<std::int64_t>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) worker = std::async(std::launch::async, [&] { return count_calls(task, deadline); });
  std::int64_t calls = 0;
  for (auto& worker : workers) calls += worker.get();
  return std::chrono::duration<double>(Clock::now() - start).count() / static_cast<double>(calls);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5 && argc != 6)
    throw roux::Error("usage: embedded-cpp resolve|rescale|estimate|fit CATALOGUE RECIPE MILLISECONDS [THREADS]");
  const Task task{argv[1], roux::Catalog({.use_environment = false, .shipped = argv[2]}), argv[3]};
  std::printf("%.9f\n", seconds_per_call(task, std::stoi(argv[4]), argc == 6 ? std::stoi(argv[5]) : 1));
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
