// Plug-ins that are left over, or that cannot load on this node.
#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {
namespace {

/// A boolean before 5.0. From then also all, none, or a list of frameworks and components.
bool shows_load_errors(const OpenMpiStack& stack, const Setting* setting,
                       const Component& component) {
  if (setting == nullptr) {
    return !contains(stack.mpi.configure, "--with-show-load-errors=no") &&
           !contains(stack.mpi.configure, "--without-show-load-errors") &&
           !contains(stack.mpi.configure, "--disable-show-load-errors");
  }
  if (setting->value == "all" || setting->value == "none") return setting->value == "all";
  return mca_bool(setting->value)
      .value_or(NameList(setting).allows(
          {component.framework, component.framework + '/' + component.name}));
}

bool is_gpu_component(const OpenMpiStack& stack, const Component& component) {
  if (component.framework == "accelerator") return component.name == stack.accelerator;
  return stack.backend == Backend::cuda &&
         has(Words{"smcuda", "cuda", "gpusm", "rgpusm"}, component.name);
}

}  // namespace

Findings openmpi_plugin_notes(const OpenMpiStack& stack) {
  const Libraries& libraries = stack.facts.libraries;
  const Setting* show =
      stack.parameter({"mca_base_component_show_load_errors", "mca_component_show_load_errors"});
  Finding stale{.id = FindingId::stale_components_in_prefix,
                .summary = "The prefix holds GPU plug-ins from another build of Open MPI",
                .fix = {"Remove the prefix and install again."}};
  Finding noise{.id = FindingId::component_load_noise,
                .severity = Severity::info,
                .summary =
                    "Jobs on this node will print \"unable to open\" for GPU plug-ins, which is "
                    "harmless without a GPU",
                .fix = {"To hide it, set mca_base_component_show_load_errors=0, or configure "
                        "--with-show-load-errors=no."}};
  Finding hidden{
      .id = FindingId::component_load_error_hidden,
      .severity = Severity::info,
      .summary = "A GPU plug-in cannot load on this node, and Open MPI is set not to say so",
      .fix = {"OMPI_MCA_mca_base_component_show_load_errors=1 shows the error."}};
  for (const Component& component : stack.mpi.components) {
    if (!component.plugin || !is_gpu_component(stack, component)) continue;
    const Library& plugin = at(libraries, component.library);
    const bool unbuilt = stack.backend == Backend::cuda && stack.version.major < 6 &&
                         !has(stack.mpi.gpu_code, Backend::cuda);
    if (unbuilt || std::any_of(plugin.unresolved.begin(), plugin.unresolved.end(),
                               [](auto& name) { return name.starts_with("opal_"); })) {
      stale.evidence.push_back(evidence_in(
          plugin.path, plugin.unresolved.empty() ? "the core has no CUDA"
                                                 : "undefined: " + join(plugin.unresolved, ", ")));
    }
    const Library* missing =
        find_needed(libraries, component.library, [](const Library& one) { return !one.found(); });
    if (missing == nullptr || !stack.list(component.framework).allows({component.name})) continue;
    const bool harmless = missing->is_gpu() && stack.facts.node.count_gpus(stack.backend) == 0;
    const EvidenceLine evidence = evidence_in(plugin.path, "needs " + missing->name);
    if (!shows_load_errors(stack, show, component)) {
      hidden.evidence.push_back(evidence);
      if (!harmless) hidden.severity = Severity::warning;
    } else if (harmless) {
      noise.evidence.push_back(evidence);
    }
  }
  if (show != nullptr && !hidden.evidence.empty())
    hidden.evidence.insert(hidden.evidence.begin(), evidence_of(*show));
  Findings notes{stale, noise, hidden};
  std::erase_if(notes, [](const Finding& note) { return note.evidence.empty(); });
  return notes;
}

}  // namespace gmd::mpi::openmpi
