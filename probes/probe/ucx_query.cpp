#include "probe/ucx_query.h"

#include "probe/library.h"
#include "probe/records.h"
#include "vendor/ucx.h"

namespace gmd::probe {

void report_ucx_memory_types(void* libucp) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  call(libucp, "ucp_get_version", &major, &minor, &release);
  if (major == 1 && minor < 10) return;  // it would leave the field unset
  const ucx::Params params{ucx::kParamFieldFeatures, ucx::kFeatureTag, {}};
  void* context = nullptr;
  // The status is a packed enum, so only its low byte is defined.
  const auto failed = [](int status) { return static_cast<std::int8_t>(status) != 0; };
  if (failed(call(libucp, "ucp_init_version", major, minor, &params, nullptr, &context))) return;
  ucx::ContextAttributes attributes{ucx::kAttrFieldMemoryTypes, 0, 0, 0, {}};
  if (!failed(call(libucp, "ucp_context_query", context, &attributes))) {
    emit(record::UcxMemory{attributes.memory_types});
  }
  call(libucp, "ucp_cleanup", context);
}

}  // namespace gmd::probe
