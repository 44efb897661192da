#pragma once

#include "rules/evidence.h"

namespace gmd::inline rules {

/// Shell lines that build a stack with GPU support, in the order gdrcopy, UCX, MPI, or the package
/// manager's equivalent. They keep the options that this MPI was configured with.
Words rebuild_recipe(const Facts& facts, Backend backend, bool with_ucx);

/// The cause for an MPI that has no code for this backend.
Finding built_without_gpu(const Facts& facts, Backend backend, const EvidenceLine& evidence);

}  // namespace gmd::inline rules
