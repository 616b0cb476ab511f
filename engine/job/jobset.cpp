// A job as a Kubernetes JobSet, with a ComputeDomain where NVLink spans nodes.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/text.hpp"
#include "core/values.hpp"
#include "core/yaml_text.hpp"
#include "job/launch.hpp"
#include "job/variables.hpp"

namespace roux {
namespace {

constexpr std::string_view job_name = "node";
constexpr std::string_view channel = "nvlink-channel";
constexpr int master_port = 29500;

/// A DNS label that leaves room for what JobSet adds in a pod's name: -JOB-0-INDEX-xxxxx.
std::string jobset_name(std::string_view name, std::int64_t nodes) {
  constexpr std::size_t longest_label = 63;
  const std::size_t longest = longest_label - formatted("-{}-0-{}-xxxxx", job_name, nodes - 1).size();
  std::string label;
  for (const char c : lower(name)) {
    if (is_letter(c) || is_digit(c)) {
      label += c;
    } else if (!label.empty() && label.back() != '-') {
      label += '-';
    }
  }
  if (label.empty() || is_digit(label[0])) label.insert(0, "job-");
  // Long names differ near their ends, so what is cut off leaves a hash.
  const std::string hash = label.size() > longest ? formatted("-{:06x}", XXH32(name.data(), name.size(), 0) >> 8U) : "";
  label.resize(std::min(label.size(), longest - hash.size()));
  if (label.back() == '-') label.pop_back();
  return label + hash;
}

/// Kubernetes expands $(NAME) in commands and variables, and turns each $$ into $.
std::string unexpanded(std::string_view text) { return replace_all(text, "$", "$$"); }

class Manifest {
 public:
  explicit Manifest(const Launch& launch)
      : launch_(launch),
        site_(launch.site),
        cluster_(launch.site.kubernetes),
        name_(jobset_name(launch.name, launch.shape.nodes)),
        has_domain_(cluster_.compute_domain && launch.shape.segment > 0 && launch.shape.nodes > 1) {}

  std::string yaml() {
    return formatted("# {}.\n{}{}", launch_.summary, to_yaml(jobset()),
                     has_domain_ ? "---\n" + to_yaml(compute_domain()) : "");
  }

 private:
  // Each of these gives an absent value for what is empty, and `table` leaves those out.
  Value text(std::string_view given) { return given.empty() ? Value() : make_text(arena_, given); }
  static Value positive(std::int64_t number) { return number > 0 ? Value::integer(number) : Value(); }
  Value list(const std::vector<Value>& items) { return items.empty() ? Value() : make_list(arena_, items); }
  Value table(std::vector<Member> members) {
    std::erase_if(members, [](const Member& member) { return member.value.is_absent(); });
    return members.empty() ? Value() : make_table(arena_, members);
  }
  Value text_table(const TextTable& given) {
    std::vector<Member> members;
    for (const auto& [key, value] : given) members.push_back({arena_.text(key), make_text(arena_, value)});
    return table(std::move(members));
  }
  /// A list of one table.
  Value one(std::vector<Member> members) { return list({table(std::move(members))}); }

  Value compute_domain() {
    const Value claim_template = table({{"resourceClaimTemplate", table({{"name", text(name_)}})}});
    return table({{"apiVersion", text("resource.nvidia.com/v1beta1")},
                  {"kind", text("ComputeDomain")},
                  {"metadata", table({{"name", text(name_)}, {"namespace", text(cluster_.name_space)}})},
                  {"spec", table({{"numNodes", Value::integer(launch_.shape.nodes)}, {"channel", claim_template}})}});
  }

  Value jobset() {
    const Value nodes = Value::integer(launch_.shape.nodes);
    const Value job = table({{"completionMode", text("Indexed")},
                             {"parallelism", nodes},
                             {"completions", nodes},
                             {"backoffLimit", Value::integer(0)},
                             {"activeDeadlineSeconds", positive(launch_.schedule.seconds)},
                             {"template", pod()}});
    const Value jobs =
        one({{"name", text(job_name)}, {"replicas", Value::integer(1)}, {"template", table({{"spec", job}})}});
    const Value network = table({{"enableDNSHostnames", Value::boolean(true)}, {"subdomain", text(name_)}});
    return table({{"apiVersion", text("jobset.x-k8s.io/v1alpha2")},
                  {"kind", text("JobSet")},
                  {"metadata", table({{"name", text(name_)},
                                      {"namespace", text(cluster_.name_space)},
                                      {"labels", table({{"kueue.x-k8s.io/queue-name", text(cluster_.queue)}})}})},
                  {"spec", table({{"network", network},
                                  {"failurePolicy", table({{"maxRestarts", positive(launch_.schedule.restarts)}})},
                                  {"replicatedJobs", jobs}})}});
  }

  Value pod() {
    Value annotations;
    if (!cluster_.segment_topology.empty() && launch_.shape.segment > 0) {
      annotations = table({{"kueue.x-k8s.io/podset-slice-required-topology", text(cluster_.segment_topology)},
                           {"kueue.x-k8s.io/podset-slice-size", text(std::to_string(launch_.shape.segment))}});
    }
    add_volume("shm", {"emptyDir", table({{"medium", text("Memory")}})}, {.target = "/dev/shm"});
    for (const Mount& mount : site_.mounts)
      add_volume(formatted("host-{}", volumes_.size()), {"hostPath", table({{"path", text(mount.source)}})}, mount);
    for (const Mount& mount : cluster_.claims) {
      add_volume(formatted("claim-{}", volumes_.size()),
                 {"persistentVolumeClaim", table({{"claimName", text(mount.source)}})}, mount);
    }
    std::vector<Value> pull_secrets;
    pull_secrets.reserve(cluster_.pull_secrets.size());
    for (const std::string& secret : cluster_.pull_secrets) pull_secrets.push_back(table({{"name", text(secret)}}));
    const Value claims = one({{"name", text(channel)}, {"resourceClaimTemplateName", text(name_)}});
    return table({{"metadata", table({{"annotations", annotations}})},
                  {"spec", table({{"restartPolicy", text("Never")},
                                  {"nodeSelector", text_table(cluster_.node_selector)},
                                  {"tolerations", tolerations()},
                                  {"imagePullSecrets", list(pull_secrets)},
                                  {"resourceClaims", has_domain_ ? claims : Value()},
                                  {"volumes", list(volumes_)},
                                  {"containers", list({container()})}})}});
  }

  Value tolerations() {
    std::vector<Value> items;
    items.reserve(cluster_.tolerations.size());
    for (const auto& [key, value, effect] : cluster_.tolerations) {
      items.push_back(table({{"key", text(key)},
                             {"operator", text(value.empty() ? "Exists" : "Equal")},
                             {"value", text(value)},
                             {"effect", text(effect)}}));
    }
    return list(items);
  }

  void add_volume(std::string_view name, Member source, const Mount& mount) {
    volumes_.push_back(table({{"name", text(name)}, source}));
    volume_mounts_.push_back(table({{"name", text(name)},
                                    {"mountPath", text(mount.target)},
                                    {"readOnly", mount.read_only ? Value::boolean(true) : Value()}}));
  }

  Value container() {
    constexpr std::string_view gpu = "nvidia.com/gpu";
    std::vector<Member> limits = {{gpu, Value::integer(launch_.shape.gpus_per_node)}};
    if (launch_.gibibytes > 0) {
      // The site's `resources` are those of a whole node.
      limits.push_back({"memory", text(formatted("{}Gi", launch_.gibibytes))});
    } else {
      for (const auto& [resource, amount] : cluster_.resources) {
        if (resource != gpu) limits.push_back({resource, text(amount)});
      }
    }
    const Value claims = has_domain_ ? one({{"name", text(channel)}}) : Value();
    return table({{"name", text("trainer")},
                  {"image", text(site_.image)},
                  {"workingDir", text(site_.workdir)},
                  {"command", command()},
                  {"env", variables()},
                  {"resources", table({{"limits", table(std::move(limits))}, {"claims", claims}})},
                  {"volumeMounts", list(volume_mounts_)}});
  }

  /// No config goes here: torchrun reads a `$` in its program's arguments as a macro.
  Value command() {
    std::vector<Value> words;
    // Only the container sees the image's own value.
    if (!launch_.prepend_paths.empty())
      words = {text("sh"), text("-c"), text(unexpanded(prepend_paths_script(launch_))), text("sh")};
    words.insert(words.end(), {text(unexpanded(cluster_.torchrun)), text(formatted("--nnodes={}", launch_.shape.nodes)),
                               text(formatted("--nproc-per-node={}", launch_.shape.gpus_per_node)),
                               text(formatted("--node-rank=$({})", node_rank_variable)),
                               text(formatted("--master-addr={0}-{1}-0-0.{0}", name_, job_name)),
                               text(formatted("--master-port={}", master_port)), text("--no-python"),
                               text(unexpanded(site_.python)), text("-c"), text(bootstrap)});
    return list(words);
  }

  Value variables() {
    std::vector<Value> items;
    const auto refer = [&](std::string_view name, Member source) {
      items.push_back(table({{"name", text(name)}, {"valueFrom", table({source})}}));
    };
    const auto set = [&](std::string_view name, std::string_view value) {
      items.push_back(table({{"name", text(name)}, {"value", make_text(arena_, unexpanded(value))}}));
    };
    const Value index = text("metadata.annotations['batch.kubernetes.io/job-completion-index']");
    refer(node_rank_variable, {"fieldRef", table({{"fieldPath", index}})});
    for (const auto& [name, value] : launch_.environment) set(name, value);
    for (const std::string& name : site_.secrets)
      refer(name, {"secretKeyRef", table({{"name", text(cluster_.secrets_from)}, {"key", text(name)}})});
    for (const auto& [name, value] : launch_.payload) set(name, value);
    return list(items);
  }

  const Launch& launch_;
  const Site::State& site_;
  const Site::State::Kubernetes& cluster_;
  std::string name_;
  bool has_domain_;
  Arena arena_;
  std::vector<Value> volumes_;
  std::vector<Value> volume_mounts_;
};

}  // namespace

std::string jobset_manifest(const Launch& launch) {
  const Site::State& site = launch.site;
  if (site.image.empty() || site.image.starts_with('/') || site.image.find_first_of("# ") != std::string::npos) {
    throw Error({{.message = "a JobSet needs an `image` that Kubernetes can pull",
                  .position = {site.path},
                  .help = {"a file, or a name in Pyxis's spelling, belongs in `slurm.image`"}}});
  }
  return Manifest(launch).yaml();
}

}  // namespace roux
