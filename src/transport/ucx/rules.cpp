#include "transport/ucx/rules.h"

#include "rules/rebuild.h"

namespace gmd::transport::ucx {
namespace {

/// Each transport, and the aliases in ucp_context.c that include it. No network or shared-memory
/// alias includes a GPU transport.
const std::map<std::string, Words>& aliases() {
  static const std::map<std::string, Words> table{{"self", {}},
                                                  {"tcp", {}},
                                                  {"posix", {"sm", "shm", "mm"}},
                                                  {"sysv", {"sm", "shm", "mm"}},
                                                  {"cma", {"sm", "shm"}},
                                                  {"rc_verbs", {"ib", "rc", "rc_v"}},
                                                  {"rc_mlx5", {"ib", "rc", "rc_x"}},
                                                  {"dc_mlx5", {"ib", "dc", "dc_x"}},
                                                  {"ud_verbs", {"ib", "ud", "ud_v"}},
                                                  {"ud_mlx5", {"ib", "ud", "ud_x"}},
                                                  {"cuda_copy", {"cuda"}},
                                                  {"cuda_ipc", {"cuda"}},
                                                  {"gdr_copy", {"cuda"}},
                                                  {"rocm_copy", {"rocm"}},
                                                  {"rocm_ipc", {"rocm"}},
                                                  {"ze_copy", {"ze"}},
                                                  {"ze_ipc", {"ze"}}};
  return table;
}

/// Aliases first. A backslash in front of a name turns aliases off.
Words spellings_of(const std::string& transport) {
  Words spellings = aliases().at(transport);
  append(spellings, {transport, '\\' + transport});
  return spellings;
}

/// A version that could not be read counts as recent.
bool is_before(const Version& version, int minor) {
  return version.major == 1 && version.minor < minor;
}

/// The position of plain device memory in ucs_memory_type_t.
unsigned memory_type_bit(Backend backend) {
  return pick<unsigned>(backend,
                        {{Backend::cuda, 1}, {Backend::rocm, 3}, {Backend::level_zero, 7}});
}

/// UCX rejects `all` beside another name.
NameList list_of(const Setting* setting, bool can_negate = true) {
  return NameList(setting, can_negate, "all");
}

}  // namespace

bool is_off(const Setting* setting) {
  return setting != nullptr && has(Words{"n", "no", "off", "0"}, lower(setting->value));
}

std::optional<std::int64_t> read_size(std::string_view value) {
  return scaled_number(value.substr(0, value.size() - (value.ends_with('b') ? 1 : 0)), 10);
}

UcxRules::UcxRules(const Facts& facts, Backend backend, const Words& variables)
    : facts_(facts),
      backend_(backend),
      family_(row_of(backend).short_name),
      version_(Version::parse(facts.ucx ? facts.ucx->version : "")),
      transports_(list_of(find_last(facts.settings, variables), !is_before(version_, 11))) {}

NameList UcxRules::devices(std::string_view variable) const {
  return list_of(find_setting(facts_.settings, variable), !is_before(version_, 21));
}

int UcxRules::module_index(const std::string& name) const {
  for (const UcxModule& one : facts_.ucx ? facts_.ucx->modules : std::vector<UcxModule>{}) {
    if (one.name == name) return one.library;
  }
  return kNoLibrary;
}

const Library* UcxRules::module(const std::string& name) const {
  const int index = module_index(name);
  return index != kNoLibrary ? &at(facts_.libraries, index) : nullptr;
}

bool UcxRules::allows(const std::string& transport) const {
  return transports_.allows(spellings_of(transport));
}

std::string UcxRules::admitting(const std::string& transport) const {
  Words spellings = spellings_of(transport);
  // An alias would also let in what the list may leave out on purpose, such as gdr_copy.
  if (transport.ends_with("_ipc")) std::ranges::reverse(spellings.begin(), spellings.end() - 1);
  return transports_.admitting(spellings);
}

bool UcxRules::module_enabled(const std::string& name) const {
  const NameList modules = list_of(find_setting(facts_.settings, "UCX_MODULES"));
  Words matching;
  for (const std::string& pattern : modules.names()) {
    if (matches_glob(pattern, name)) matching.push_back(pattern);
  }
  return is_before(version_, 12) || modules.allows(matching);
}

/// From 1.22, UCX loads whatever modules it finds.
bool UcxRules::is_built(const std::string& name) const {
  const Words& compiled = facts_.ucx.value().compiled_modules;
  return has(compiled, name) ||
         (module("uct_" + name) != nullptr && (compiled.empty() || !is_before(version_, 22)));
}

bool UcxRules::has_verbs() const {
  if (!module_enabled("ib")) return false;
  if (!facts_.ucx || facts_.ucx->compiled_modules.empty()) return true;
  // Only a node with a card need have the card's libraries.
  return is_built("ib") && module("uct_ib") != nullptr &&
         (facts_.node.cards.empty() || !load_failure(facts_.libraries, module_index("uct_ib")));
}

std::optional<Finding> UcxRules::module_failure() const {
  const Ucx& ucx = facts_.ucx.value();
  const std::string& path = at(facts_.libraries, ucx.library).path;
  const int index = module_index("uct_" + family_);
  if (!is_built(family_)) {
    return Finding{
        .id = FindingId::ucx_built_without_gpu,
        .summary = formatted("UCX {} carries the data, and was built without {}", ucx.version,
                             title_of(backend_)),
        .evidence = {evidence_in(path, formatted("UCX loads no libuct_{} module", family_))},
        .fix = {.text = "Use a UCX that has GPU support.",
                .recipe = rebuild_recipe(facts_, backend_, true)}};
  }
  Finding unloadable{
      .id = FindingId::ucx_gpu_module_not_loadable,
      .summary = formatted("UCX's {} module cannot be loaded, and UCX skips it in silence",
                           title_of(backend_)),
      .evidence = {evidence_in(path, formatted("libuct_{} is not in its ucx directory", family_))},
      .fix = {formatted(
          "Install the module (often a package of its own, ucx-{}) and what it needs.", family_)}};
  if (index == kNoLibrary) return unloadable;
  auto failure = load_failure(facts_.libraries, index);
  if (!failure || failure->id == FindingId::gpu_runtime_missing) return failure;
  unloadable.evidence = failure->evidence;
  return unloadable;
}

Finding UcxRules::excluded_copy_transport() const {
  const std::string copy = family_ + "_copy";
  const Setting& setting = *transports_.setting();
  return {.id = FindingId::ucx_tls_excludes_gpu,
          .summary = formatted("{} leaves out {}, which is what recognises device memory",
                               setting.name, copy),
          .evidence = {evidence_of(setting)},
          .fix = fix_by_setting("Let the GPU transports in.", setting.name,
                                transports_.admitting(spellings_of(copy)), &setting)};
}

EvidenceLine UcxRules::library_evidence() const {
  return evidence_in(at(facts_.libraries, facts_.ucx.value().library).path,
                     "UCX " + facts_.ucx->version);
}

Findings UcxRules::exclusions() const {
  Findings found;
  if (!allows(family_ + "_copy")) found.push_back(excluded_copy_transport());
  if (const Setting* modules = find_setting(facts_.settings, "UCX_MODULES");
      !module_enabled(family_)) {
    found.push_back(
        {.id = FindingId::ucx_gpu_module_excluded,
         .summary = formatted("UCX_MODULES keeps the {} module from loading", family_),
         .evidence = {evidence_of(*modules)},
         .fix = fix_by_setting(
             "Let it load.", modules->name,
             contains(modules->value, "*") ? "all" : list_of(modules).admitting({family_}),
             modules)});
  }
  const NameList accelerators = devices("UCX_ACC_DEVICES");
  Words names{backend_ == Backend::cuda ? family_ : family_ + "_cpy"};
  if (backend_ == Backend::level_zero) append(names, {"GPU0", "GPU0.0"});
  if (!accelerators.allows(names)) {
    found.push_back({.id = FindingId::ucx_devices_exclude_gpu,
                     .summary = "UCX_ACC_DEVICES leaves out the device that recognises GPU memory",
                     .evidence = {evidence_of(*accelerators.setting())},
                     .fix = fix_by_setting("It names UCX's own devices, not GPUs.",
                                           "UCX_ACC_DEVICES", "all", accelerators.setting())});
  }
  return found;
}

/// Without its allocation hooks, UCX's cache of memory types takes device memory for host memory.
std::optional<Finding> UcxRules::hooks_failure() const {
  const Setting* cache = find_setting(facts_.settings, "UCX_MEMTYPE_CACHE");
  if (is_off(cache) || is_off(find_setting(facts_.settings, "UCX_MEM_EVENTS"))) return std::nullopt;
  const int hooks = module_index("ucm_" + family_);
  auto failure = load_failure(facts_.libraries, hooks);
  if (const Ucx& ucx = facts_.ucx.value();
      hooks == kNoLibrary && has(ucx.compiled_modules, family_)) {
    failure = {
        .id = FindingId::ucx_gpu_module_not_loadable,
        .summary = "UCX lacks the module that tells it of GPU allocations",
        .evidence = {evidence_in(at(facts_.libraries, ucx.library).path,
                                 formatted("libucm_{} is not in its ucx directory", family_))},
        .fix = {"Install the module."}};
  }
  const Setting* mode = find_setting(facts_.settings, "UCX_MEM_CUDA_HOOK_MODE");
  // Patching relocations does not reach a runtime that is linked statically.
  if (!failure && backend_ == Backend::cuda && mode != nullptr &&
      (lower(mode->value) == "none" ||
       (lower(mode->value) == "reloc" && facts_.program && facts_.program->static_cudart))) {
    failure = {
        .id = FindingId::ucx_memtype_cache_miss,
        .summary = "UCX is told not to watch GPU allocations, and can take them for host memory",
        .evidence = {evidence_of(*mode)},
        .fix = {"Remove that setting."}};
  }
  if (failure)
    failure->fix = fix_by_setting(failure->fix.text + " Or do without UCX's cache of memory types.",
                                  "UCX_MEMTYPE_CACHE", "n", cache);
  return failure;
}

std::vector<UcxResource> UcxRules::resources(const std::vector<NetworkCard>& cards) const {
  std::vector<UcxResource> found;
  // The module for GPU-driven InfiniBand links the CUDA one, and so brings its transports in even
  // where UCX_MODULES excludes them.
  const int gda = backend_ == Backend::cuda ? module_index("uct_ib_mlx5_gda") : kNoLibrary;
  const bool brought_in =
      gda != kNoLibrary && !load_failure(facts_.libraries, gda) && module_enabled("ib");
  const bool has_gpu = facts_.ucx && !module_failure() && (module_enabled(family_) || brought_in);
  const NameList network = devices("UCX_NET_DEVICES");
  for (const auto& [transport, names] : aliases()) {
    if (!allows(transport)) continue;
    if (!has(names, "ib")) {
      const bool is_gpu = !names.empty() &&
                          std::ranges::count(kBackends, names.front(), &BackendRow::short_name) > 0;
      if (!is_gpu || (has_gpu && names.front() == family_)) found.push_back({transport, ""});
      continue;
    }
    for (const NetworkCard& card : cards) {
      const bool fits = !transport.ends_with("mlx5") || card.driver.starts_with("mlx5");
      Words ports{card.name + ":1", card.name + ":2"};
      if (!is_before(version_, 21)) ports.push_back(card.name);
      if (fits && has_verbs() && !card.name.starts_with("cxi") && network.allows(ports))
        found.push_back({transport, card.driver});
    }
  }
  return found;
}

bool UcxRules::fails_to_start() const {
  return backend_ == Backend::cuda && is_before(version_, 21) && !allows("cuda_copy") &&
         allows("cuda_ipc") && module_enabled(family_) && !module_failure();
}

bool UcxRules::reaches(Scope scope) const {
  const NameList network = devices("UCX_NET_DEVICES");
  const bool has_ethernet =
      !network.names_what_it_allows() ||
      std::any_of(network.names().begin(), network.names().end(), [&](const std::string& name) {
        return !contains(name, ":") && facts_.node.has_interface_among({name}) &&
               (name != "lo" || scope == Scope::within_node);
      });
  const auto all = resources(facts_.node.cards);
  return std::any_of(all.begin(), all.end(), [&](const UcxResource& one) {
    if (one.transport == "posix" || one.transport == "sysv") return scope == Scope::within_node;
    return one.transport == "tcp" ? has_ethernet : !one.driver.empty();
  });
}

void UcxRules::judge(Path& path, Scope scope) const {
  path.uses_ucx = path.starts_ucx = true;
  if (backend_ != Backend::level_zero && find_setting(facts_.settings, "UCX_TLS") == nullptr)
    path.offer_slower_route(facts_, "UCX_TLS", '^' + family_ + "_ipc");
  if (!facts_.ucx) return;  // it is linked in statically, or missing
  Findings causes = exclusions();
  bool certain = !causes.empty();
  if (const auto failure = module_failure()) {
    causes.insert(causes.begin(), *failure);
    certain = certain || failure->id != FindingId::gpu_runtime_missing;
  } else if (const auto hooks = hooks_failure()) {
    causes.push_back(*hooks);
  }
  const RankLog* query = answered_query(facts_, Purpose::ucx_query, backend_);
  if (causes.empty() && query != nullptr && query->ucx_memory_types &&
      (*query->ucx_memory_types >> memory_type_bit(backend_) & 1U) == 0) {
    causes.push_back(
        {.id = FindingId::ucx_gpu_module_not_loadable,
         .summary =
             formatted("UCX itself says that it cannot detect {} memory", title_of(backend_)),
         .evidence = {evidence_in(at(facts_.libraries, facts_.ucx->library).path,
                                  "ucp_context_query lists no device memory")},
         .fix = {"UCX_LOG_LEVEL=debug UCX_MODULE_LOG_LEVEL=debug ucx_info -d shows why."}});
    certain = !query->device->emulated;
  }
  if (causes.empty()) {
    path.link = {Answer::yes, evidence_of(facts_.libraries, *module("uct_" + family_))};
  } else {
    path.link = {certain ? Answer::no : Answer::unknown, causes.front().evidence.front()};
  }
  path.point_to_point = path.link.answer;
  append(path.causes, causes);
  predict_route(path, scope);
  check_reach(path, scope);
}

void UcxRules::check_reach(Path& path, Scope scope) const {
  if (reaches(scope)) return;
  Finding unreachable{
      .id = FindingId::no_usable_transport,
      .summary = formatted("UCX's settings leave no way to reach {}",
                           scope == Scope::within_node ? "a rank on this node" : "another node"),
      .fix = {"Allow sm within a node, and the network's transport and device between nodes."}};
  for (const Setting* setting :
       {transports_.setting(), find_setting(facts_.settings, "UCX_NET_DEVICES")}) {
    if (setting != nullptr) unreachable.evidence.push_back(evidence_of(*setting));
  }
  path.put_in_doubt(unreachable);
}

Findings UcxRules::faults() const {
  Path path;
  judge(path, Scope::within_node);
  return path.causes;
}

std::optional<Finding> UcxRules::shadowing() const {
  const Library& loaded = at(facts_.libraries, facts_.ucx.value().library);
  const Mpi& mpi = facts_.mpi.value();
  constexpr std::string_view kFlag = "--with-ucx=/";
  for (const std::string& word : split(mpi.configure, " '")) {
    if (!word.starts_with(kFlag)) continue;
    const std::string built_with = word.substr(kFlag.size() - 1);
    const bool same = is_under(loaded.path, built_with) ||
                      (built_with == "/usr" && loaded.path.starts_with("/lib")) ||
                      (mpi.prefix != "/usr" && is_under(loaded.path, mpi.prefix));
    // A vendor's build directory says nothing about where its UCX was installed.
    if (same || product_of(mpi).built_elsewhere) continue;
    return Finding{
        .id = FindingId::ucx_shadowed,
        .summary = formatted("The MPI was built with the UCX in {}, but loads another", built_with),
        .evidence = {evidence_in(loaded.path, formatted("UCX {}, found by {}", facts_.ucx->version,
                                                        name_of(loaded.via)))},
        .fix = {"Install that UCX, or put its lib directory first on LD_LIBRARY_PATH."}};
  }
  return std::nullopt;
}

Findings UcxRules::notes() const {
  Findings notes;
  if (!facts_.ucx) return notes;
  if (const auto shadowed = shadowing()) notes.push_back(*shadowed);
  const EvidenceLine library = library_evidence();
  const bool has_gdrcopy =
      backend_ == Backend::cuda && module("uct_cuda_gdrcopy") != nullptr && allows("gdr_copy");
  if (has_gdrcopy && facts_.node.machine == "ppc64le" && version_ >= Version{1, 12, 0} &&
      version_ <= Version{1, 12, 1}) {
    notes.push_back({.id = FindingId::ucx_version_known_bad,
                     .summary = "UCX 1.12.0 and 1.12.1 fail with gdrcopy on POWER9",
                     .evidence = {library},
                     .fix = {"Use another UCX, or leave gdr_copy out of UCX_TLS."}});
  }
  if (backend_ != Backend::cuda || module_failure()) return notes;
  const bool gpu_node = facts_.node.count_gpus(Backend::cuda) > 0;
  const bool asked_for = transports_.names_what_it_allows() && has(transports_.names(), "gdr_copy");
  const auto gdrcopy_failure = load_failure(facts_.libraries, module_index("uct_cuda_gdrcopy"));
  if (has_gdrcopy && (gdrcopy_failure || (gpu_node && !facts_.node.gdrdrv))) {
    notes.push_back(
        {.id = FindingId::gdrcopy_driver_missing_or_mismatched,
         .summary =
             "UCX has a gdrcopy module that cannot be used here, so small messages are slower",
         .evidence = gdrcopy_failure ? gdrcopy_failure->evidence
                                     : std::vector{evidence_in("/dev/gdrdrv", "does not exist")},
         .fix = {
             "Install gdrcopy's library and load the gdrdrv kernel module of the same version."}});
  } else if (module("uct_cuda_gdrcopy") == nullptr && (asked_for || facts_.node.gdrdrv)) {
    notes.push_back(
        {.id = FindingId::ucx_gdrcopy_module_missing,
         .severity = asked_for ? Severity::warning : Severity::info,
         .summary =
             "This UCX has no gdrcopy module, so small messages are slower than they could be",
         .evidence = {asked_for ? evidence_of(*transports_.setting()) : library},
         .fix = {"Build UCX --with-gdrcopy, or leave gdr_copy out of UCX_TLS."}});
  }
  const Setting* cache = find_setting(facts_.settings, "UCX_MEMTYPE_CACHE");
  // From 1.11 UCX hooks the driver's functions, which a static runtime calls too.
  if (facts_.program && facts_.program->static_cudart && version_ < Version{1, 11, 0} &&
      !is_off(cache)) {
    notes.push_back(
        {.id = FindingId::ucx_memtype_cache_miss,
         .summary = "This UCX cannot see allocations made by a static CUDA runtime, and takes them "
                    "for host memory",
         .evidence = {library, evidence_in(facts_.program->path, "links the runtime statically")},
         .fix = fix_by_setting("Turn the cache off, or link with -cudart shared.",
                               "UCX_MEMTYPE_CACHE", "n", cache)});
  }
  return notes;
}

}  // namespace gmd::transport::ucx
