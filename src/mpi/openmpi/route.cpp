// Which pml and transport Open MPI selects, and what they do with a device buffer.
#include "mpi/openmpi/stack.h"
#include "transport/libfabric/rules.h"

namespace gmd::mpi::openmpi {
namespace {

constexpr int kWithdrawn = -1;

class Router {
 public:
  Router(const OpenMpiStack& stack, Answer core, Scope scope, const std::vector<NetworkCard>& cards)
      : stack_(stack), core_(core), scope_(scope), cards_(cards), ucx_(stack.ucx()) {}

  Path route() {
    const std::string pml = select_pml();
    const bool started = core_ != Answer::yes || gpu_support_starts();
    if (!started) core_ = Answer::no;
    path_.set_all(core_);
    path_.transport = pml;
    path_.link = {has(stack_.mpi.gpu_code, stack_.backend) ? Answer::yes : core_, {pml}};
    if (pml == "ucx") through_ucx();
    if (pml == "ob1") through_btl();
    if (pml == "cm") through_mtl();
    if (pml == "yalla")
      refuse_transport("pml/yalla (MXM) copies buffers on the CPU", "pml", "^yalla");
    if (pml.empty()) no_transport("No pml component can be selected", "pml");
    if (!started) blame_btl_list(pml);
    if (pml != "ucx") blame_pml_list(pml);
    if (pml != "ob1") path_.offer_slower_route(stack_.facts, "OMPI_MCA_pml", "ob1");
    if (stack_.version.major < 5) refuse_both_lists("oob_tcp");
    judge_reductions();
    judge_other_operations(path_, stack_, ucx_priority() != kWithdrawn);
    const Component* component = stack_.installed("pml", pml);
    if (component != nullptr && component->plugin) {
      if (const auto failure = load_failure(stack_.facts.libraries, component->library))
        path_.put_in_doubt(*failure);
    }
    return path_;
  }

 private:
  [[nodiscard]] bool has_card(std::string_view driver) const {
    return std::any_of(cards_.begin(), cards_.end(),
                       [&](const NetworkCard& card) { return card.driver.starts_with(driver); });
  }

  /// opal_common_ucx_support_level: full priority needs a listed transport on a listed card.
  [[nodiscard]] int ucx_priority() const {
    const int full = stack_.number("pml_ucx_priority", 51);
    if (stack_.version < Version{4, 0, 6} || stack_.version == Version{4, 1, 0}) return full;
    const Setting usual_transports{"",
                                   "rc_verbs,ud_verbs,rc_mlx5,dc_mlx5,ud_mlx5,cuda_ipc,rocm_ipc"};
    const Setting* named = stack_.parameter({"opal_common_ucx_tls", "pml_ucx_tls"});
    const NameList transports(named != nullptr ? named : &usual_transports);
    const Setting* drivers = stack_.parameter({"opal_common_ucx_devices", "pml_ucx_devices"});
    const Words patterns = split(drivers != nullptr ? drivers->value : "mlx*", ",");
    int priority = kWithdrawn;
    for (const UcxResource& resource : ucx_.resources(cards_)) {
      if (transports.names() != Words{"any"} && !transports.allows({resource.transport})) continue;
      const bool listed_card = !resource.driver.empty() &&
                               std::any_of(patterns.begin(), patterns.end(), [&](auto& pattern) {
                                 return matches_glob(pattern, resource.driver);
                               });
      if (listed_card || patterns == Words{"any"}) return full;
      priority = 19;
    }
    return priority;
  }

  /// The provider that mtl/ofi would take, or nothing. Entries of its lists are starts of names.
  [[nodiscard]] std::string ofi_provider() const {
    const Setting* included =
        stack_.parameter({"opal_common_ofi_provider_include", "mtl_ofi_provider_include"});
    const Setting* excluded =
        stack_.parameter({"opal_common_ofi_provider_exclude", "mtl_ofi_provider_exclude"});
    const Setting* list = included != nullptr ? included : excluded;
    const Words entries =
        split(lower(list != nullptr ? list->value : "shm,sockets,tcp,udp,rstream,usnic,net"), ",");
    return fabric_.choose(scope_, hands_pointers_to_ofi(), [&](const std::string& provider) {
      if (provider == "shm" || provider == "sm2") return false;  // it asks for FI_REMOTE_COMM
      return std::ranges::any_of(entries, [&](const std::string& entry) {
               return provider.starts_with(entry) ||
                      (included != nullptr && entry.starts_with(provider + ';'));
             }) == (included != nullptr);
    });
  }

  [[nodiscard]] bool hands_pointers_to_ofi() const {
    const Setting* off = stack_.parameter({"mtl_ofi_disable_hmem"});
    return stack_.version.major >= 5 && (off == nullptr || mca_bool(off->value) != true);
  }

  /// An mtl steps forward only for its own hardware, or for a provider that was asked for.
  [[nodiscard]] std::pair<int, std::string> best_mtl() const {
    if (stack_.available("mtl", "psm2") && has_card("hfi1"))
      return {stack_.number("mtl_psm2_priority", 40), "psm2"};
    const bool asked = stack_.parameter({"opal_common_ofi_provider_include",
                                         "mtl_ofi_provider_include"}) != nullptr;
    if (stack_.available("mtl", "ofi") &&
        (asked || (stack_.facts.libfabric.empty() ? !cards_.empty() : !ofi_provider().empty())))
      return {stack_.number("mtl_ofi_priority", 25), "ofi"};
    return {kWithdrawn, ""};
  }

  [[nodiscard]] std::string select_pml() const {
    std::pair<int, std::string> best{kWithdrawn, ""};
    // Unlike any other framework, this one tries only the first name of a list.
    const NameList list = stack_.list("pml");
    const auto offer = [&](const std::string& name, int priority) {
      if (list.names_what_it_allows() && list.names().front() != name) return;
      if (priority > best.first && stack_.available("pml", name)) best = {priority, name};
    };
    offer("ob1", stack_.number("pml_ob1_priority", 20));
    offer("cm", best_mtl().first);
    offer("yalla", has_card("mlx") ? 50 : kWithdrawn);
    // A UCX that cannot start is passed over. With nothing else on offer, it is what to explain.
    if (!ucx_.fails_to_start() || best.second.empty()) offer("ucx", ucx_priority());
    return best.second;
  }

  /// Before 5.0, nothing opens the driver unless one of these components is opened, whether or
  /// not it is then used.
  [[nodiscard]] bool gpu_support_starts() const {
    const bool ucx_starts_it =
        stack_.version >= Version{4, 0, 5} && stack_.version != Version{4, 1, 0};
    return stack_.version.major >= 5 || stack_.available("btl", "smcuda") ||
           stack_.available("btl", "tcp") || stack_.available("btl", "openib") ||
           (ucx_starts_it && stack_.available("pml", "ucx") && ucx_.lists_device_memory());
  }

  void blame_btl_list(const std::string& pml) {
    const Setting* list = stack_.parameter({"btl"});
    const EvidenceLine evidence =
        list != nullptr ? evidence_of(*list)
                        : EvidenceLine{"neither btl/smcuda nor btl/tcp can be loaded"};
    if (pml != "ucx") path_.link = {Answer::no, evidence};
    path_.causes.insert(path_.causes.begin(),
                        {.id = pml == "ucx" ? FindingId::ompi_core_not_gpu_aware
                                            : FindingId::non_gpu_transport_selected,
                         .summary = "The btl list has no component that starts CUDA support, so "
                                    "buffers are copied on the CPU",
                         .evidence = {evidence},
                         .fix = stack_.admit("Let smcuda in.", "btl", "smcuda")});
  }

  /// Where it keeps out a pml that Open MPI would have chosen, and that has a direct route.
  void blame_pml_list(const std::string& pml) {
    const Setting* list = stack_.parameter({"pml"});
    if (list == nullptr || is_direct(path_.route) || !path_.detours.empty()) return;
    constexpr int kOb1Priority = 20;
    if (stack_.installed("pml", "ucx") != nullptr && ucx_.lists_device_memory() &&
        ucx_priority() > kOb1Priority) {
      path_.take_detour({*list, "keeps UCX out", "ucx", path_.route == Route::staged});
    } else if (pml == "cm" && scope_ == Scope::within_node) {
      path_.take_detour({*list, "keeps ob1 and its IPC out", "ob1", false});
    }
  }

  void through_ucx() {
    path_.point_to_point = Answer::unknown;
    ucx_.judge(path_, scope_);
    for (Finding& cause : path_.causes) {
      const bool needs_files = cause.fix.change.empty() &&
                               cause.id != FindingId::no_usable_transport &&
                               cause.id != FindingId::ucx_tls_excludes_gpu;
      if (!needs_files || stack_.installed("pml", "ob1") == nullptr || stack_.mpi.gpu_code.empty())
        continue;
      const Fix bypass =
          fix_by_setting(cause.fix.text + " Or bypass UCX, which can be slower between nodes.",
                         "OMPI_MCA_pml", "ob1", stack_.parameter({"pml"}));
      cause.fix.text = bypass.text;
      cause.fix.change = bypass.change;
    }
    if (path_.point_to_point == Answer::yes && core_ == Answer::no) {
      path_.causes.push_back(
          {.id = FindingId::ompi_core_not_gpu_aware,
           .summary = "UCX moves device buffers, but Open MPI's own copies and reductions cannot",
           .evidence = {path_.link.evidence},
           .fix = {"Open MPI needs GPU support of its own as well."}});
    }
  }

  /// It steps forward for each memory domain of UCX with whose name an entry of its list starts.
  [[nodiscard]] bool uct_has_a_domain() const {
    const Setting* named = stack_.parameter({"btl_uct_memory_domains"});
    const char* usual = stack_.version.major >= 5 ? "mlx5_0,mlx4_0" : "";
    Words domains = scope_ == Scope::within_node ? Words{"posix", "sysv", "tcp"} : Words{"tcp"};
    for (const NetworkCard& card : cards_) domains.push_back(card.name);
    return std::ranges::any_of(
        split(named != nullptr ? named->value : usual, ","), [&](const std::string& entry) {
          return entry == "all" || std::ranges::any_of(domains, [&](auto& domain) {
                   return entry.starts_with(domain);
                 });
        });
  }

  void through_btl() {
    // In order of exclusivity. smcuda ranks first only while CUDA support is on, and before 6.
    Words order{"uct", "openib", "tcp"};
    if (scope_ == Scope::within_node) {
      order.insert(order.begin(), stack_.version.major >= 5 ? "sm" : "vader");
      const bool is_first =
          core_ != Answer::no && stack_.backend == Backend::cuda && stack_.version.major < 6;
      order.insert(is_first ? order.begin() : order.end(), "smcuda");
    }
    const auto btl = std::find_if(order.begin(), order.end(), [&](const std::string& name) {
      return stack_.available("btl", name) && (name != "openib" || !cards_.empty()) &&
             (name != "uct" || uct_has_a_domain());
    });
    if (btl == order.end() && stack_.available("btl", "self")) {
      for (const std::string other : {"usnic", "ugni", "ofi"}) {
        if (cards_.empty() || !stack_.available("btl", other)) continue;
        path_.transport = path_.link.evidence.text = "ob1 + " + other;
        return doubt_transport("btl/" + other, {"Test with --depth live."});
      }
    }
    if (btl == order.end() || !stack_.available("btl", "self")) {
      return no_transport(scope_ == Scope::within_node
                              ? "The btl list cannot connect the ranks of a node"
                              : "The btl list cannot connect nodes",
                          "btl");
    }
    path_.transport = path_.link.evidence.text = "ob1 + " + *btl;
    path_.shared_memory = *btl != "openib" && *btl != "uct";
    if (*btl == "uct" && core_ == Answer::yes) {
      path_.starts_ucx = true;
      refuse_transport(
          "btl/uct outranks the other transports, and takes device memory for host memory", "btl",
          stack_.list("btl").excluding("uct"));
    }
    if (*btl == "smcuda")
      path_.offer_slower_route(stack_.facts, "OMPI_MCA_btl_smcuda_use_cuda_ipc", "0");
    if (*btl == "sm" && core_ == Answer::yes && stack_.backend == Backend::cuda &&
        stack_.version.major < 6)
      refuse_mixed_sends();
    if (*btl == "tcp") check_interfaces();
    predict_btl_route(path_, stack_, *btl, scope_);
  }

  /// The receiver has the kernel copy from the sender's host buffer, without a look at its own.
  void refuse_mixed_sends() {
    const Setting* list = stack_.parameter({"btl"});
    path_.mixed_sends = Answer::no;
    path_.causes.push_back(
        {.id = FindingId::non_gpu_transport_selected,
         .summary = "btl/sm is used in place of smcuda, so large sends from a host buffer to a "
                    "device buffer fail",
         .evidence = {list != nullptr ? evidence_of(*list)
                                      : EvidenceLine{"btl/smcuda cannot be loaded"}},
         .fix = list != nullptr ? stack_.admit("Let smcuda in.", "btl", "smcuda")
                                : Fix{"Install btl/smcuda, or receive into host buffers."}});
  }

  void refuse_both_lists(const std::string& component) {
    Finding finding{
        .id = FindingId::no_usable_transport,
        .summary = formatted(
            "{0}_if_include and {0}_if_exclude are both set, which Open MPI refuses", component),
        .fix = {"Keep one of them."}};
    for (const Settings* settings : {&stack_.facts.settings, &stack_.facts.parameters}) {
      for (const char* list : {"_if_include", "_if_exclude"}) {
        if (const Setting* setting =
                find_setting(*settings, std::string(kMcaPrefix) + component + list))
          finding.evidence.push_back(evidence_of(*setting));
      }
    }
    if (finding.evidence.size() > 1) path_.put_in_doubt(finding);
  }

  void check_interfaces() {
    const Setting* included = stack_.parameter({"btl_tcp_if_include"});
    refuse_both_lists("btl_tcp");
    if (included == nullptr || stack_.facts.node.has_interface_among(split(included->value, ",")))
      return;
    path_.put_in_doubt({.id = FindingId::no_usable_transport,
                        .summary = "btl_tcp_if_include names no interface of this node",
                        .evidence = {evidence_of(*included)},
                        .fix = {"Name one that the job's nodes have."}});
  }

  void through_mtl() {
    const std::string mtl = best_mtl().second;
    const std::string provider = mtl == "ofi" ? ofi_provider() : "";
    path_.transport = path_.link.evidence.text =
        "cm + " + mtl + (provider.empty() ? "" : " + " + provider);
    path_.starts_libfabric = mtl == "ofi";
    if (core_ != Answer::yes) return;
    const Setting* psm2 = find_setting(stack_.facts.settings, "PSM2_CUDA");
    if (mtl == "psm2" && psm2 != nullptr && psm2->value == "0")
      return refuse_transport("PSM2_CUDA=0 makes PSM2 take device memory for host memory", "pml",
                              "ob1");
    if (provider.empty() || provider.starts_with("psm")) {
      return doubt_transport(
          "mtl/" + mtl, fix_by_setting("Test with --depth live, or use ob1.", "OMPI_MCA_pml", "ob1",
                                       stack_.parameter({"pml"})));
    }
    if (stack_.version.major < 5)
      return refuse_transport(
          "Before 5.0, mtl/ofi sends from device memory as if it were host memory", "pml", "ob1");
    if (!hands_pointers_to_ofi()) path_.stage("mtl_ofi_disable_hmem is set");
    if (!hands_pointers_to_ofi()) return fabric_.check_card(path_, provider);
    fabric_.judge(
        path_, provider,
        fix_by_setting("Or let Open MPI stage through the host.", "OMPI_MCA_mtl_ofi_disable_hmem",
                       "1", stack_.parameter({"mtl_ofi_disable_hmem"})));
  }

  void doubt_transport(const std::string& component, const Fix& fix) {
    if (core_ != Answer::yes) return;
    path_.link.answer = Answer::unknown;
    path_.put_in_doubt(
        {.id = FindingId::non_gpu_transport_selected,
         .summary = formatted(
             "{} is selected, and its files do not show whether it takes device memory", component),
         .evidence = {path_.link.evidence},
         .fix = fix});
  }

  void refuse_transport(const std::string& summary, const std::string& framework,
                        const std::string& value) {
    path_.point_to_point = path_.link.answer = Answer::no;
    path_.causes.push_back(
        {.id = FindingId::non_gpu_transport_selected,
         .summary = summary,
         .evidence = {path_.link.evidence},
         .fix = fix_by_setting("Leave it out.", std::string(kMcaPrefix) + framework, value,
                               stack_.parameter({framework}))});
  }

  void no_transport(const std::string& summary, const std::string& framework) {
    const Setting* list = stack_.parameter({framework});
    path_.transport = "none";
    path_.link = {Answer::unknown,
                  list != nullptr ? evidence_of(*list)
                                  : EvidenceLine{"no " + framework + " component can be loaded"}};
    // Nothing is sent, so nothing fails for the GPU's sake either.
    if (scope_ == Scope::between_nodes) path_.set_all(Answer::unknown);
    path_.put_in_doubt(
        {.id = FindingId::no_usable_transport,
         .summary = summary,
         .evidence = {path_.link.evidence},
         .fix = {framework == "btl" ? "List self, a shared-memory btl and a network "
                                      "btl, or leave the choice to Open MPI."
                                    : "Without InfiniBand, pml/ucx also needs "
                                      "pml_ucx_tls=any and pml_ucx_devices=any, and pml/cm a "
                                      "provider in opal_common_ofi_provider_include."}});
  }

  /// Open MPI takes any higher number for 100.
  [[nodiscard]] int priority_of(const std::string& component) const {
    static const std::map<std::string, int> kUsual{
        {"basic", 10}, {"tuned", 30}, {"sm", 0}, {"han", 35}};
    const int usual = component == "han" && stack_.version.major < 5 ? 0
                      : kUsual.contains(component)                   ? kUsual.at(component)
                                                                     : 78;
    return std::min(stack_.number("coll_" + component + "_priority", usual), 100);
  }

  /// The first component that reduces on the CPU and does not rank below the stager, or nothing.
  [[nodiscard]] std::string rival_of(const std::string& stager) const {
    for (const std::string rival :
         {"basic", "tuned", scope_ == Scope::between_nodes ? "han" : "sm"}) {
      if (priority_of(rival) >= priority_of(stager) && stack_.list("coll").allows({rival}) &&
          (rival != "sm" || stack_.installed("coll", "sm") != nullptr))
        return rival;
    }
    return "";
  }

  /// Which of two equals goes first differs between versions.
  void blame_rival(const std::string& rival, const std::string& stager, Finding cause) {
    const auto setting_of = [&](const std::string& name) {
      return stack_.parameter({"coll_" + name + "_priority"});
    };
    const bool is_highest = priority_of(rival) == 100;
    const std::string& changed = is_highest ? rival : stager;
    cause.evidence = {evidence_of(*setting_of(setting_of(rival) != nullptr ? rival : stager))};
    cause.fix = fix_by_setting(formatted("Rank coll/{} above coll/{}.", stager, rival),
                               "OMPI_MCA_coll_" + changed + "_priority", is_highest ? "77" : "101",
                               setting_of(changed));
    cause.summary =
        formatted("coll/{} does not rank below coll/{}, and reduces on the CPU", rival, stager);
    path_.reductions = priority_of(rival) == priority_of(stager)
                           ? std::min(path_.reductions, Answer::unknown)
                           : Answer::no;
    if (rival == "han") path_.fails_from = {.on_a_node = 2};  // it steps back for one rank a node
    path_.causes.push_back(cause);
  }

  /// Reductions work because one component, above all the others, stages them through the host.
  void judge_reductions() {
    if (core_ == Answer::no) return;
    const std::string stager = stack_.version.major >= 6 ? "accelerator" : "cuda";
    const std::string rival = rival_of(stager);
    Finding cause{.id = FindingId::ompi_gpu_collectives_excluded,
                  .summary = formatted("Reductions run on the CPU without coll/{}", stager)};
    if (stack_.installed("coll", stager) == nullptr) {
      constexpr int kHighestOnCpu = 35;  // coll/han's
      if (doubt_offloaded_collectives(kHighestOnCpu)) return;
      cause.id = FindingId::ompi_core_not_gpu_aware;
      cause.summary =
          "Reductions run on the CPU, so they work only where it can reach device memory";
      cause.evidence = {{formatted("this build has no coll/{}", stager)}};
      cause.fix = {
          "Reduce from host buffers, or use a newer Open MPI: it stages reductions for ROCm from "
          "5.0.11, and for every vendor from 6."};
    } else if (!stack_.list("coll").allows({stager})) {
      cause.evidence = {evidence_of(*stack_.parameter({"coll"}))};
      cause.fix = stack_.admit("Let it in.", "coll", stager);
    } else if (!rival.empty()) {
      return blame_rival(rival, stager, cause);
    } else if (const auto failure =
                   load_failure(stack_.facts.libraries, stack_.installed("coll", stager)->library);
               failure && stack_.installed("coll", stager)->plugin) {
      cause = *failure;
    } else {
      doubt_offloaded_collectives(priority_of(stager));
      return;
    }
    path_.reductions = Answer::no;
    path_.causes.push_back(cause);
  }

  /// Returns whether a library with reductions of its own outranks that priority.
  bool doubt_offloaded_collectives(int staging_priority) {
    const auto rank = [&](const std::string& name, int enabled, int priority) {
      const bool is_on =
          stack_.available("coll", name) && stack_.number("coll_" + name + "_enable", enabled) != 0;
      return std::pair(is_on ? stack_.number("coll_" + name + "_priority", priority) : kWithdrawn,
                       name);
    };
    const auto [priority, name] =
        std::max(rank("ucc", 0, 10),
                 has_card("mlx") ? rank("hcoll", 1, 90) : std::pair(kWithdrawn, std::string()));
    if (priority <= staging_priority) return false;
    path_.reductions = std::min(path_.reductions, Answer::unknown);
    const std::string variable = "OMPI_MCA_coll_" + name + "_enable";
    path_.causes.push_back({.id = FindingId::ompi_gpu_collectives_excluded,
                            .summary = formatted("coll/{} takes over the collectives, and its "
                                                 "files do not show how it treats device memory",
                                                 name),
                            .fix = fix_by_setting("Test on a GPU, or switch it off.", variable, "0",
                                                  find_setting(stack_.facts.settings, variable))});
    return true;
  }

  const OpenMpiStack& stack_;
  Answer core_;
  Scope scope_;
  const std::vector<NetworkCard>& cards_;
  UcxRules ucx_;
  transport::libfabric::FabricRules fabric_{stack_.facts, stack_.backend};
  Path path_;
};

}  // namespace

Path route_openmpi(const OpenMpiStack& stack, Answer core, Scope scope,
                   const std::vector<NetworkCard>& cards) {
  return Router(stack, core, scope, cards).route();
}

}  // namespace gmd::mpi::openmpi
