// What ompi_info prints, whether the tool ran it or a user pasted it.
#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {
namespace {

bool is_true(std::string_view value) { return starts_with_any(value, {"true", "1"}); }

/// Whole keys only: the same output has "...:enumerator:value:1:true" on a build without CUDA.
void read_parsable_ompi_line(InfoReport& info, std::string_view line) {
  if (const auto value = after(line, "ompi:version:full:")) info.version = first_word(*value);
  if (const auto value = after(line, "config:cli:")) info.configure = *value;
  for (const std::string layer : {"mca:mpi:base:param:mpi_", "mca:opal:base:param:opal_"}) {
    if (const auto value = after(line, layer + "built_with_cuda_support:value:"))
      info.built_with_cuda = is_true(*value);
    if (const auto value = after(line, layer + "cuda_support:value:"))
      info.cuda_support = is_true(*value);
  }
  if (const auto key = after(line, "mca:"); key && contains(*key, ":version:")) {
    const Words fields = split(*key, ":");
    if (fields.size() > 2 && fields[2] == "version")
      add_name(info.components, fields[0] + '/' + fields[1]);
  }
}

/// `"NAME" (current value: "true"`, which a terminal's width may have broken at any space.
std::optional<bool> readable_flag(std::string_view text, const std::string& name) {
  constexpr std::size_t kFarthest = 200;
  for (const char* layer : {"\"opal_", "\"mpi_"}) {
    const auto rest = after(text, layer + name + '"');
    const auto value = rest ? after(rest->substr(0, kFarthest), "value:") : std::nullopt;
    if (!value) continue;
    if (contains(value->substr(0, value->find(',')), "true")) return true;
    if (contains(value->substr(0, value->find(',')), "false")) return false;
  }
  return std::nullopt;
}

class ReadableOmpiLines {
 public:
  void read(InfoReport& info, std::string_view line) {
    // On a terminal the configure line goes on over several lines, with every option in quotes.
    in_configure_ = in_configure_ && contains(line, "'") && !contains(line, "Built by:");
    if (in_configure_) (info.configure += ' ') += line.substr(line.find('\''));
    if (const auto value = after(line, "Configure command line:")) {
      info.configure = *value;
      in_configure_ = true;
    }
    if (const auto value = after(line, "Open MPI: "); value && Version::parse(*value).major > 0)
      info.version = first_word(*value);
    if (const auto component = after(line, "MCA "); component && contains(*component, "(MCA v")) {
      const Words words = split(*component, ": ");
      if (words.size() > 2 && words[2] == "(MCA")
        add_name(info.components, words[0] + '/' + words[1]);
    }
  }

 private:
  bool in_configure_ = false;
};

/// The list may be cut down, so the facts get the components that such a build usually has.
Facts facts_of_build(const InfoReport& info, std::optional<Backend> built) {
  const int major = Version::parse(info.version).major;
  Mpi mpi{.vendor = Vendor::openmpi,
          .product = "Open MPI",
          .version = info.version,
          .configure = info.configure};
  for (const char* name : {"pml/ob1", "pml/ucx", "btl/self", "btl/tcp"})
    mpi.components.push_back({parent_of(name), std::string(file_name(name)), 0});
  if (built) {
    mpi.gpu_code = {*built};
    mpi.components.push_back({"accelerator", std::string(row_of(*built).short_name), 0});
    mpi.components.push_back({"coll", major >= 6 ? "accelerator" : "cuda", 0});
  }
  Facts facts = facts_of(mpi, built.value_or(Backend::cuda));
  if (info.cuda_support)
    facts.settings = {{"OMPI_MCA_opal_cuda_support", *info.cuda_support ? "true" : "false"}};
  return facts;
}

std::vector<PartialFacts> readings_with_cuda(const InfoReport& info, bool must_list_accelerator) {
  PartialFacts built{facts_of_build(info, Backend::cuda),
                     Confidence::certain,
                     {FindingId::mpi_built_without_gpu, FindingId::ompi5_cuda_libdir_missing},
                     {"ompi_switch", "ompi_built_flag"}};
  if (info.cuda_support) built.decides.push_back(FindingId::ompi_cuda_disabled_by_default);
  if (!must_list_accelerator || has(info.components, "accelerator/cuda")) return {built};
  // A plug-in that cannot load on that node is missing from the list.
  PartialFacts no_driver{
      built.facts,
      Confidence::possible,
      {FindingId::libcuda_not_found},
      {"info_version", "ompi_built_flag"},
      "This CUDA build lists no cuda accelerator, as happens on a node without the driver"};
  no_driver.facts.libraries.push_back({.name = "libcuda.so.1", .role = Role::gpu_driver});
  return {built, no_driver};
}

std::vector<PartialFacts> readings_without(const InfoReport& info, bool whole_list,
                                           std::string_view text) {
  const int major = Version::parse(info.version).major;
  const bool asked_for_cuda = configure_choice(info.configure, "cuda") == true;
  PartialFacts plain{facts_of_build(info, std::nullopt),
                     Confidence::possible,
                     {FindingId::mpi_built_without_gpu},
                     {"ompi_built_flag", "ompi_configure", "info_version"}};
  // Only CUDA has a flag, so another accelerator may be there and fail to load.
  if (major >= 5 && gpu_choice(info.configure) == true &&
      (!asked_for_cuda || (major >= 6 && !info.built_with_cuda))) {
    plain.summary = "No GPU accelerator is listed: it was not built, or cannot load on that node";
    return {plain};
  }
  plain.confidence = info.built_with_cuda ? Confidence::certain : Confidence::likely;
  if (asked_for_cuda && major >= 5) {
    plain.decides.push_back(FindingId::ompi5_cuda_libdir_missing);
  } else if ((!whole_list || has(info.components, "pml/ucx")) &&
             transport::ucx::add_pasted_gpu_ucx(plain.facts, text)) {
    plain.facts.settings = {{"OMPI_MCA_pml", "ucx"}, {"OMPI_MCA_pml_ucx_tls", "any"}};
    return {{plain.facts,
             Confidence::likely,
             {FindingId::ompi_core_not_gpu_aware},
             plain.shown_by,
             "UCX has GPU transports, but Open MPI's own copies have no GPU support"}};
  }
  if (info.cuda_support != true) return {plain};
  return {{plain.facts,
           Confidence::certain,
           {FindingId::ompi_cuda_forced_without_support},
           {"ompi_switch"}},
          plain};
}

}  // namespace

InfoReport read_ompi_info(std::string_view text) {
  InfoReport info{.built_with_cuda = readable_flag(text, "built_with_cuda_support"),
                  .cuda_support = readable_flag(text, "cuda_support")};
  ReadableOmpiLines readable;
  for (const std::string& line : split(text, "\r\n")) {
    read_parsable_ompi_line(info, line);
    readable.read(info, line);
  }
  return info;
}

std::optional<PastedOutput> read_pasted_ompi_info(std::string_view text) {
  const InfoReport info = read_ompi_info(text);
  if (info.version.empty() && info.components.empty() && !info.built_with_cuda &&
      !info.cuda_support)
    return std::nullopt;
  const int major = Version::parse(info.version).major;
  PastedOutput output{"Open MPI", info.version,
                      major < 10 ? std::optional(Vendor::openmpi) : std::nullopt};
  const auto lists = [&](const char* component) { return has(info.components, component); };
  // Every build has these two, so with them the list was not cut down by grep.
  const bool whole_list = lists("btl/self") && lists("coll/basic");
  const bool other_gpu = lists("accelerator/rocm") || lists("accelerator/ze");
  // From 6.0 smcuda serves every backend. "MPI extensions: cuda" is printed by all builds.
  if (info.built_with_cuda.value_or(lists("accelerator/cuda") || lists("coll/cuda") ||
                                    (major < 6 && lists("btl/smcuda")))) {
    output.readings = readings_with_cuda(info, whole_list && major >= 5 && !other_gpu);
  } else if (other_gpu) {
    output.readings = {
        {facts_of_build(info, lists("accelerator/ze") ? Backend::level_zero : Backend::rocm),
         Confidence::certain,
         {FindingId::mpi_built_without_gpu}}};
  } else if (info.built_with_cuda || whole_list) {
    output.readings = readings_without(info, whole_list, text);
  }
  return output;
}

}  // namespace gmd::mpi::openmpi
