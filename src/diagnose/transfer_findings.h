// Findings about the operations that were tried.
#pragma once

#include "diagnose/transfers.h"

namespace gmd::inline diagnose {

/// Operations outside the verdict that fail, a false claim, and a crash in MPI_Finalize.
Findings transfer_notes(const Transfers& transfers, const BackendDiagnosis& diagnosis);

Finding finalize_failed(const std::string& job, const std::string& how);
Findings intermittent_failures(const Transfers& transfers);

/// The cause of last resort: what failed, where no rule knows why.
Finding unexplained_failure(const Transfers& transfers);

}  // namespace gmd::inline diagnose
