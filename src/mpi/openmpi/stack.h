// Open MPI's components and parameters, as its own selection code sees them.
#pragma once

#include "rules/descriptors.h"
#include "rules/name_list.h"
#include "transport/ucx/rules.h"

namespace gmd::mpi::openmpi {

using transport::ucx::UcxResource;
using transport::ucx::UcxRules;

inline constexpr const char* kHpcx = "HPC-X Open MPI";
inline constexpr std::string_view kMcaPrefix = "OMPI_MCA_";

/// Of a variable and its synonyms, the last that is set wins, unless the override file set one.
const Setting* find_parameter(const Settings& settings, const Words& variables);

/// As Open MPI reads a flag. Nothing for a value that it rejects.
std::optional<bool> mca_bool(std::string_view value);
std::optional<std::int64_t> mca_number(std::string_view value);

class OpenMpiStack {
 public:
  OpenMpiStack(const Facts& all_facts, Backend asked);

  /// `names` are a parameter and its synonyms, in the order that they are registered.
  [[nodiscard]] const Setting* parameter(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] int number(std::string_view name, int otherwise) const;
  [[nodiscard]] NameList list(const std::string& framework) const {
    return NameList(parameter({framework}));
  }

  [[nodiscard]] const Component* installed(std::string_view framework, std::string_view name) const;

  /// Installed, allowed by the framework's list, and loadable on a node with a driver.
  [[nodiscard]] bool available(const std::string& framework, const std::string& name) const;

  /// A name and its alias: 5.0 renamed vader to sm, and takes either.
  [[nodiscard]] Words spellings(const std::string& framework, const std::string& name) const;

  /// The fix that lets a component into its framework's list.
  [[nodiscard]] Fix admit(const std::string& text, const std::string& framework,
                          const std::string& name) const;

  /// Open MPI reads its UCX settings with a prefix first.
  [[nodiscard]] UcxRules ucx() const { return {facts, backend, {"UCX_TLS", "MPI_UCX_TLS"}}; }

  const Facts& facts;
  const Mpi& mpi;
  Backend backend;
  Version version;
  std::string accelerator;  ///< the component for the backend, from 5.0
};

/// Chooses the pml and its transport as Open MPI would with these cards, and judges them.
/// `core` says whether Open MPI's own GPU support is built and switched on.
Path route_openmpi(const OpenMpiStack& stack, Answer core, Scope scope,
                   const std::vector<NetworkCard>& cards);

/// The operations outside the verdict. `ucx_offers` says that UCX's components step forward.
void judge_other_operations(Path& path, const OpenMpiStack& stack, bool ucx_offers);

void predict_btl_route(Path& path, const OpenMpiStack& stack, const std::string& btl, Scope scope);
Tweaks openmpi_tweaks(const Facts& facts, Backend backend, const Prediction& prediction);

/// Findings about plug-ins that do not bear on the verdict.
Findings openmpi_plugin_notes(const OpenMpiStack& stack);

Prediction predict_openmpi(const Facts& facts, Backend backend);

/// Reads ompi_info in both its forms.
InfoReport read_ompi_info(std::string_view text);
std::optional<PastedOutput> read_pasted_ompi_info(std::string_view text);

Product product();

}  // namespace gmd::mpi::openmpi
