// Whether the UCX that the MPI loads will recognise device memory.
#pragma once

#include "rules/descriptors.h"
#include "rules/name_list.h"

namespace gmd::transport::ucx {

/// A transport that UCX would open, and the driver of its network card if it has one.
struct UcxResource {
  std::string transport;
  std::string driver;
};

class UcxRules {
 public:
  /// Of the `variables` that can name the transports, the last that is set wins.
  UcxRules(const Facts& facts, Backend backend, const Words& variables = {"UCX_TLS"});

  /// Sets the path's link and its point-to-point answer, and adds the causes.
  void judge(Path& path, Scope scope) const;

  /// Puts the path in doubt if the settings leave no transport to a peer.
  void check_reach(Path& path, Scope scope) const;

  /// Whichever MPI uses it.
  [[nodiscard]] Findings faults() const;

  /// On a node with these cards and a working GPU.
  [[nodiscard]] std::vector<UcxResource> resources(const std::vector<NetworkCard>& cards) const;

  [[nodiscard]] bool has_module() const { return module("uct_" + family_) != nullptr; }

  /// Whether ucp_context_query would list the backend's memory.
  [[nodiscard]] bool lists_device_memory() const {
    return facts_.ucx && !module_failure() && exclusions().empty();
  }

  /// Before 1.21, UCX makes no worker when cuda_ipc is open and cuda_copy is not.
  [[nodiscard]] bool fails_to_start() const;

  /// The cause where the transport that recognises device memory is not allowed.
  [[nodiscard]] Finding excluded_copy_transport() const;
  [[nodiscard]] EvidenceLine library_evidence() const;

  [[nodiscard]] Tweaks tweaks(const Prediction& prediction) const;

  /// What matters only once the MPI does use UCX.
  [[nodiscard]] Findings notes() const;

 private:
  void predict_route(Path& path, Scope scope) const;
  void predict_ipc(Path& path) const;
  void predict_rdma(Path& path) const;

  /// The list of transports, with this one let in.
  [[nodiscard]] std::string admitting(const std::string& transport) const;
  [[nodiscard]] const Library* module(const std::string& name) const;
  [[nodiscard]] int module_index(const std::string& name) const;
  [[nodiscard]] bool is_built(const std::string& name) const;
  [[nodiscard]] bool has_verbs() const;
  [[nodiscard]] bool allows(const std::string& transport) const;
  [[nodiscard]] std::optional<Finding> module_failure() const;
  [[nodiscard]] Findings exclusions() const;
  [[nodiscard]] std::optional<Finding> hooks_failure() const;
  [[nodiscard]] bool reaches(Scope scope) const;
  [[nodiscard]] bool module_enabled(const std::string& name) const;
  [[nodiscard]] NameList devices(std::string_view variable) const;
  [[nodiscard]] std::optional<Finding> shadowing() const;

  const Facts& facts_;
  Backend backend_;
  std::string family_;  ///< "cuda", "rocm" or "ze"
  Version version_;
  NameList transports_;
};

bool is_off(const Setting* setting);

/// "8k", "8kb" or "8192b", in lower case.
std::optional<std::int64_t> read_size(std::string_view value);

bool is_protocol_log(std::string_view line);
std::optional<RouteReport> read_protocol_log(const Words& lines);

/// What ucx_info -v and -d print.
struct UcxInfo {
  std::string version;
  std::string configure;
  Words transports;
};

UcxInfo read_ucx_info(std::string_view text);
std::optional<PastedOutput> read_pasted_ucx_info(std::string_view text);

/// If such output in `text` lists a GPU transport, gives `facts` a UCX that has one.
bool add_pasted_gpu_ucx(Facts& facts, std::string_view text);

}  // namespace gmd::transport::ucx
