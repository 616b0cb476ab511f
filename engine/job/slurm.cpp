// A job as an sbatch script.

#include <algorithm>
#include <array>

#include "core/output.hpp"
#include "core/text.hpp"
#include "job/launch.hpp"

namespace roux {
namespace {

/// One word for bash, on one line: sbatch refuses a script with CR LF, and reads lines such as #PBS wherever they are.
std::string bash_word(std::string_view text) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; };
  if (std::ranges::none_of(text, is_control)) return shell_word(text);
  std::string word = "$'";
  for (const char c : text) {
    if (c == '\\' || c == '\'') word += '\\';
    word += c == '\n' ? "\\n" : is_control(c) ? formatted("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return word + '\'';
}

/// sbatch has its own quoting, and takes "packjob" or "hetjob" in a line for the start of another job.
std::string directive(std::string_view option) {
  const std::size_t value_start = std::min(option.find('='), option.size() - 1) + 1;
  const std::string_view value = option.substr(value_start);
  std::string escaped;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const auto completes = [&](std::string_view start) {
      return i >= start.size() && lower(value.substr(i - start.size(), start.size() + 3)) == std::string(start) + "job";
    };
    if (value[i] == '\\' || value[i] == '"' || completes("pack") || completes("het")) escaped += '\\';
    escaped += value[i];
  }
  const bool plain = value.empty() || shell_word(escaped) == escaped;
  return formatted("#SBATCH {0}{1}{2}{1}\n", option.substr(0, value_start), plain ? "" : "\"", escaped);
}

std::string directives(const Launch& launch) {
  const auto& slurm = launch.site.slurm;
  const JobShape& shape = launch.shape;
  std::vector<std::string> options = {"--job-name=" + launch.name, formatted("--nodes={}", shape.nodes),
                                      formatted("--ntasks-per-node={}", shape.gpus_per_node)};
  if (slurm.gpu_request == "gpus-per-node") options.push_back(formatted("--gpus-per-node={}", shape.gpus_per_node));
  if (slurm.gpu_request == "gres") options.push_back(formatted("--gres=gpu:{}", shape.gpus_per_node));
  if (slurm.segment && shape.segment > 0) options.push_back(formatted("--segment={}", shape.segment));
  options.insert(options.end(), {"--mem=0", "--exclusive"});
  if (const std::int64_t seconds = launch.site.seconds; seconds > 0)
    options.push_back(formatted("--time={:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
  if (!slurm.account.empty()) options.push_back("--account=" + slurm.account);
  if (!slurm.partition.empty()) options.push_back("--partition=" + slurm.partition);
  options.insert(options.end(), slurm.sbatch_options.begin(), slurm.sbatch_options.end());
  std::string lines;
  for (const std::string& option : options) lines += directive(option);
  return lines;
}

/// Whether bash would refuse the assignment, change the value, or no longer find srun.
bool belongs_to_shell(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"_",
                                                          "COMP_WORDBREAKS",
                                                          "DIRSTACK",
                                                          "EPOCHREALTIME",
                                                          "EPOCHSECONDS",
                                                          "EUID",
                                                          "EXECIGNORE",
                                                          "FUNCNAME",
                                                          "GROUPS",
                                                          "HISTCMD",
                                                          "LINENO",
                                                          "MAILCHECK",
                                                          "OLDPWD",
                                                          "OPTERR",
                                                          "OPTIND",
                                                          "PATH",
                                                          "PPID",
                                                          "PIPESTATUS",
                                                          "PS1",
                                                          "PS2",
                                                          "PS4",
                                                          "PWD",
                                                          "RANDOM",
                                                          "SECONDS",
                                                          "SHLVL",
                                                          "SHELLOPTS",
                                                          "SRANDOM",
                                                          "UID",
                                                          "IFS",
                                                          "POSIXLY_CORRECT"});
  return name.starts_with("BASH") || std::ranges::find(names, name) != names.end();
}

std::vector<std::string> container_options(const Launch& launch) {
  const Site::State& site = launch.site;
  std::vector<std::string> options = {"--container-image=" + (site.slurm.image.empty() ? site.image : site.slurm.image),
                                      "--no-container-mount-home"};
  std::vector<std::string> mounts;
  mounts.reserve(site.mounts.size());
  for (const Mount& mount : site.mounts)
    mounts.push_back(formatted("{}:{}{}", mount.source, mount.target, mount.read_only ? ":ro" : ""));
  if (!mounts.empty()) options.push_back("--container-mounts=" + join(mounts, ","));
  if (!site.workdir.empty()) options.push_back("--container-workdir=" + site.workdir);
  std::vector<std::string> names;
  for (const auto& [name, value] : launch.environment) {
    if (!belongs_to_shell(name)) names.push_back(name);
  }
  names.insert(names.end(), site.secrets.begin(), site.secrets.end());
  if (!names.empty()) options.push_back("--container-env=" + join(names, ","));
  return options;
}

std::vector<std::string> srun_options(const Launch& launch) {
  const Site::State& site = launch.site;
  // Without --export, srun would inherit an `sbatch --export=NONE`.
  std::vector<std::string> options = {"--export=ALL", "--mpi=" + site.slurm.mpi, "--kill-on-bad-exit=1", "--wait=60"};
  if (site.slurm.pyxis) {
    std::ranges::move(container_options(launch), std::back_inserter(options));
  } else if (!site.workdir.empty()) {
    options.push_back("--chdir=" + site.workdir);
  }
  options.insert(options.end(), site.slurm.srun_options.begin(), site.slurm.srun_options.end());
  std::ranges::transform(options, options.begin(), bash_word);
  return options;
}

/// What each task runs, a line for each program that hands over to the next.
std::vector<std::string> task_command(const Launch& launch) {
  std::vector<std::string> lines;
  if (launch.site.slurm.numactl) {
    lines.push_back(formatted(
        R"(bash -c 'exec numactl --cpunodebind=$((SLURM_LOCALID / {0})) --membind=$((SLURM_LOCALID / {0})) "$@"' bash)",
        launch.gpus_per_numa_node));
  }
  std::vector<std::string> assignments;
  for (const auto& [name, value] : launch.environment) {
    // Pyxis hands named variables to the container as lines of a file, and leaves out empty ones.
    const bool pyxis_alters = launch.site.slurm.pyxis && (value.empty() || value.find('\n') != std::string::npos);
    if (pyxis_alters || belongs_to_shell(name)) assignments.push_back(name + '=' + bash_word(value));
  }
  if (!assignments.empty()) lines.push_back("env " + join(assignments, " "));
  lines.push_back(bash_word(launch.site.python) + " -c " + bash_word(bootstrap));
  return lines;
}

}  // namespace

std::string slurm_script(const Launch& launch) {
  Output out;
  out << "#!/bin/bash\n# " << launch.summary << ".\n" << directives(launch) << "set -eu\n\n";
  for (const auto& [name, value] : launch.environment) {
    if (!belongs_to_shell(name)) out << "export " << name << '=' << bash_word(value) << '\n';
  }
  for (const std::string& name : launch.site.secrets)
    out << formatted("[[ -v {0} ]] || echo 'roux: warning: {0} was not exported to this job' >&2\n", name);
  // These keep their lines, to be read: their only control character is the line feed, and users' text starts none.
  for (const auto& [name, value] : launch.payload) out << "\nexport " << name << '=' << shell_word(value) << '\n';
  constexpr std::string_view next_line = " \\\n  ";
  out << "\nsrun" << next_line << join(srun_options(launch), next_line) << next_line
      << join(task_command(launch), next_line) << '\n';
  return out.take();
}

}  // namespace roux
