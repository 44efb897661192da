// The providers that libfabric loads at run time.
#include "inspect/collector.h"

namespace gmd::transport::libfabric {

void collect(Collection& it) {
  Loader& loader = it.loader;
  const int fabric = loader.find_loaded("libfabric.so");
  if (fabric == kNoLibrary) return;
  const std::string named = it.environment.get("FI_PROVIDER_PATH");
  for (const std::string& directory :
       split(named.empty() ? parent_of(loader.library(fabric).path) + "/libfabric" : named, ":")) {
    for (const std::string& file : loader.machine().files.list(directory)) {
      if (!file.ends_with("-fi.so")) continue;
      loader.library(loader.open(directory + '/' + file, fabric, Via::plugin)).role =
          Role::provider;
    }
  }
}

}  // namespace gmd::transport::libfabric
