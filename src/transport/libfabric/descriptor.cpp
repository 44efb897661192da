#include "rules/descriptors.h"

namespace gmd::transport::libfabric {

Transport descriptor() {
  return {.names = {.settings = {"FI_PROVIDER", "FI_PROVIDER_PATH", "FI_HMEM", "PSM2_CUDA"},
                    .libraries = {{"libfabric.so", Role::libfabric}}}};
}

}  // namespace gmd::transport::libfabric
