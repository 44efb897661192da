// Finds every MPI, and examines each once.
#pragma once

#include "model/survey.h"
#include "runner/runner.h"

namespace gmd::inline survey {

/// Without `directories`, it looks on PATH, in package managers' trees and in modules. Throws
/// InputError if one of them cannot be read.
Survey survey_mpis(const Words& directories, const Question& question,
                   const Environment& environment, const Resources& resources,
                   const Progress& progress);

}  // namespace gmd::inline survey
