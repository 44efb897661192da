// Findings about the operations that were tried.
#pragma once

#include "diagnose/transfers.h"

namespace gmd::inline diagnose {

/// Operations outside the verdict that fail, a false claim, and a crash in MPI_Finalize.
Findings transfer_notes(const Transfers& transfers, const BackendDiagnosis& diagnosis);

/// The cause of last resort: what failed, where no rule knows why.
Finding unexplained_failure(const Transfers& transfers);

}  // namespace gmd::inline diagnose
