// UCX's version, its settings, and the modules that it loads at run time.
#include "transport/ucx/collect.h"

namespace gmd::transport::ucx {
namespace {

constexpr auto kUcxModules =
    std::to_array<const char*>({"uct_cuda", "uct_cuda_gdrcopy", "uct_ib", "uct_ib_mlx5_gda",
                                "ucm_cuda", "uct_rocm", "ucm_rocm", "uct_ze", "ucm_ze"});

/// A linker may have merged it into the end of a longer constant.
std::string ucx_version(const ElfFile& ucp) {
  const auto end_of = [](std::string_view text) {
    return text.substr(text.find_last_not_of("0123456789.") + 1);
  };
  return std::string(end_of(ucp.find_constant("1.", [&](std::string_view text) {
    return end_of(text).starts_with("1.") && split(end_of(text), ".").size() == 3;
  })));
}

std::string compiled_path(const ElfFile& ucs, bool configuration) {
  return std::string(ucs.find_constant("/ucx", [&](std::string_view text) {
    return text.starts_with('/') && text.ends_with("/ucx") &&
           text.ends_with("etc/ucx") == configuration;
  }));
}

/// UCX tries only the modules that it was built with. The list reads ":cuda:ib:cma".
Words compiled_modules(const ElfFile* uct) {
  for (const char* usual : {":cma", ":ib", ":cuda", ":rocm"}) {
    if (uct == nullptr) break;
    const std::string_view list = uct->find_constant(usual, [](std::string_view text) {
      return text.starts_with(':') &&
             text.find_first_not_of("abcdefghijklmnopqrstuvwxyz:") == std::string_view::npos;
    });
    if (!list.empty()) return split(list, ":");
  }
  return {};
}

/// Strongest first.
Words ucx_files(const ElfFile& ucs, const std::string& directory, const Environment& environment) {
  if (ucs.constant_with("ucx.conf").empty()) return {};  // before 1.11
  Words paths{normal_path("ucx.conf")};
  for (const char* variable : {"UCX_CONFIG_DIR", "HOME"}) {
    if (const std::string* value = environment.find(variable))
      add_once(paths, normal_path(*value + "/ucx.conf"));
  }
  if (const std::string_view beside = ucs.constant_with("../etc/ucx"); !beside.empty()) {
    add_once(paths, normal_path(directory + '/' + std::string(beside)));
  }
  const std::string compiled = compiled_path(ucs, true);
  add_once(paths, (compiled.empty() ? "/etc/ucx" : compiled) + "/ucx.conf");
  return paths;
}

}  // namespace

void collect(Collection& it) {
  Facts& facts = it.facts;
  Loader& loader = it.loader;
  const int ucp = loader.find_loaded("libucp.so");
  if (ucp == kNoLibrary) return;
  Ucx ucx{.library = ucp, .version = ucx_version(*loader.file(ucp))};
  const int ucs =
      loader.find_loaded("libucs.so") != kNoLibrary ? loader.find_loaded("libucs.so") : ucp;
  const ElfFile& base = *loader.file(ucs);
  const FileSystem& files = loader.machine().files;
  const std::string path = loader.library(ucs).path;
  for (const std::string& file : ucx_files(base, parent_of(path), it.environment))
    read_ucx_file(facts, files, file);

  ucx.compiled_modules = compiled_modules(loader.file(loader.find_loaded("libuct.so")));
  // EasyBuild patches UCX to take the list from a variable, so that its UCX-CUDA can add to it.
  const Setting* layered = find_setting(facts.settings, "EB_UCX_uct_MODULES");
  if (layered != nullptr && !base.constant_with("EB_UCX_").empty())
    ucx.compiled_modules = split(layered->value, ":");

  const Setting* named = find_setting(facts.settings, "UCX_MODULE_DIR");
  const Setting* plugins = find_setting(facts.settings, "UCX_PLUGIN_PATH");
  const bool takes_plugins = plugins != nullptr && Version::parse(ucx.version) >= Version{1, 22, 0};
  Words directories = takes_plugins ? split(plugins->value, ":") : Words{};
  add_once(directories, parent_of(path) + "/ucx");
  add_once(directories, named != nullptr ? named->value : compiled_path(base, false));
  const std::string suffix = path.substr(std::min(path.rfind(".so"), path.size()));
  for (const char* name : kUcxModules) {
    for (const std::string& directory : directories) {
      const std::string module = directory + "/lib" + name + suffix;
      if (directory.empty() || (!files.exists(module) && files.link_target(module).empty()))
        continue;
      ucx.modules.push_back({name, loader.open(module, ucs, Via::plugin)});
      break;
    }
  }
  facts.ucx = std::move(ucx);
}

}  // namespace gmd::transport::ucx
