#include "transport/libfabric/rules.h"

namespace gmd::transport::libfabric {
namespace {

/// In libfabric's order.
constexpr std::array kProviders{"efa", "psm2", "opx", "verbs",   "cxi", "psm3",
                                "ucx", "shm",  "tcp", "sockets", "lnx", "sm2"};

/// FI_PROVIDER only filters. `verbs;ofi_rxm` names verbs under a utility provider.
bool is_listed(const Setting& filter, const std::string& provider) {
  const bool negated = filter.value.starts_with('^');
  return std::ranges::any_of(split(lower(filter.value.substr(negated ? 1 : 0)), ","),
                             [&](const std::string& entry) {
                               return entry == provider ||
                                      (!negated && entry.starts_with(provider + ';'));
                             }) != negated;
}

}  // namespace

std::optional<bool> read_flag(std::string_view value) {
  if (has(Words{"1", "on", "true", "yes"}, lower(value))) return true;
  return has(Words{"0", "off", "false", "no"}, lower(value)) ? std::optional(false) : std::nullopt;
}

const FabricPart* FabricRules::part_with(const std::string& provider) const {
  const auto& parts = facts_.libfabric;
  const FabricPart* part =
      find_first(parts, [&](auto& one) { return has(one.providers, provider); });
  // A library that shows none of its providers may have any.
  return part == nullptr && !parts.empty() && parts.front().providers.empty() ? &parts.front()
                                                                              : part;
}

bool FabricRules::has_card_for(const std::string& provider) const {
  if (has(Words{"shm", "sm2", "tcp", "sockets", "ucx"}, provider)) return true;
  return std::ranges::any_of(facts_.node.cards, [&](const NetworkCard& card) {
    if (card.name.starts_with("cxi")) return provider == "cxi" || provider == "lnx";
    if (card.driver == "efa") return provider == "efa";
    return provider == "verbs" || provider == "psm3" ||
           (card.driver == "hfi1" && (provider == "psm2" || provider == "opx"));
  });
}

Answer FabricRules::offers_hmem(const std::string& provider) const {
  const Setting* no_peers = find_setting(facts_.settings, "FI_HMEM_DISABLE_P2P");
  if (has(Words{"cxi", "lnx", "shm", "sm2", "ucx"}, provider))
    return Answer::yes;  // however it was built
  if (provider == "efa" || provider == "opx")
    return gpu_failure(provider) ? Answer::no : Answer::yes;
  if (provider != "verbs" && provider != "psm3") return Answer::no;
  if (no_peers != nullptr && read_flag(no_peers->value) == true) return Answer::no;
  // Without a module for peer memory it depends on the kernel's dma-buf.
  return provider == "verbs" && facts_.node.peer_memory ? Answer::yes : Answer::unknown;
}

std::string FabricRules::choose(Scope scope, bool asks_for_hmem,
                                const std::function<bool(const std::string&)>& accepts) const {
  const Setting* filter = find_setting(facts_.settings, "FI_PROVIDER");
  const bool is_filtered = filter != nullptr && !filter->value.empty();
  Words offered;
  for (const std::string provider : kProviders) {
    if (part_with(provider) != nullptr && accepts(provider) &&
        (!is_filtered || is_listed(*filter, provider)) &&
        (provider != "lnx" || find_setting(facts_.settings, "FI_LNX_PROV_LINKS") != nullptr))
      offered.push_back(provider);
  }
  Words usable = offered;
  std::erase_if(usable, [&](const std::string& provider) {
    const bool is_local = provider == "shm" || provider == "sm2";
    // No MPI takes these while it has a choice.
    return !has_card_for(provider) || (is_local && scope == Scope::between_nodes) ||
           ((is_local || provider == "ucx") && offered.size() > 1);
  });
  // A login node lacks the card that was asked for.
  if (usable.empty() && offered.size() == 1 && !has_card_for(offered.front()))
    return offered.front();
  const std::string* capable = find_first(
      usable, [&](auto& one) { return asks_for_hmem && offers_hmem(one) != Answer::no; });
  return capable != nullptr ? *capable : usable.empty() ? "" : usable.front();
}

std::optional<Finding> FabricRules::gpu_failure(const std::string& provider) const {
  const FabricPart& part = *part_with(provider);
  const std::string& path = at(facts_.libraries, part.library).path;
  const auto failure = [&](const std::string& why, const EvidenceLine& evidence, const Fix& fix) {
    return Finding{.id = FindingId::libfabric_without_gpu,
                   .summary = formatted("libfabric's {} provider is handed device pointers, but {}",
                                        provider, why),
                   .evidence = {evidence},
                   .fix = fix};
  };
  const std::string interface(backend_ == Backend::rocm ? "rocr" : row_of(backend_).short_name);
  if (!has(part.gpu_code, backend_)) {
    return failure(formatted("was built without {}", title_of(backend_)),
                   evidence_in(path, formatted("no {} code", title_of(backend_))),
                   {formatted("Use a libfabric that was configured --with-{}.", interface)});
  }
  if (const Setting* list = find_setting(facts_.settings, "FI_HMEM");
      list != nullptr && !list->value.empty() && !has(split(lower(list->value), ";"), interface)) {
    return failure("FI_HMEM leaves out " + interface, evidence_of(*list),
                   fix_by_setting("Its entries are parted by semicolons.", list->name,
                                  replace_all(list->value, ",", ";") + ';' + interface, list));
  }
  for (const std::string& runtime : part.missing_runtimes) {
    if (backend_of_library(runtime) == backend_)
      return failure("it cannot open " + runtime,
                     evidence_in(path, "opens " + runtime + " under that very name"),
                     {"Put the toolkit's lib64 on LD_LIBRARY_PATH."});
  }
  return std::nullopt;
}

void FabricRules::check_card(Path& path, const std::string& provider) const {
  if (has_card_for(provider)) return;
  path.put_in_doubt(
      {.id = FindingId::no_usable_transport,
       .summary = formatted(
           "libfabric's {} provider is asked for, and this node has no card for it", provider),
       .fix = {"Run the tool on a compute node."}});
}

void FabricRules::judge(Path& path, const std::string& provider, const Fix& staging) const {
  const Answer offered = offers_hmem(provider);
  if (offered == Answer::no || provider.starts_with("tcp"))
    path.stage(formatted("libfabric's {} provider cannot reach GPU memory", provider));
  if (auto failure = offered != Answer::no ? gpu_failure(provider) : std::nullopt) {
    if (failure->fix.change.empty())
      failure->fix = {failure->fix.text + ' ' + staging.text, staging.change};
    path.point_to_point = offered == Answer::yes ? Answer::no : Answer::unknown;
    path.link = {path.point_to_point, failure->evidence.front()};
    path.causes.push_back(*failure);
  } else if (offered != Answer::no && !staging.change.empty()) {
    path.slower_routes.push_back(staging.change);
  }
  check_card(path, provider);
}

}  // namespace gmd::transport::libfabric
