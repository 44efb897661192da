// Looks for installations among files. Nothing here starts a program.
#pragma once

#include "survey/candidate.h"

namespace gmd::inline survey {

/// What is under these directories. Those below that cannot be read are added to `problems`.
/// Throws InputError if one of the directories themselves cannot be.
Candidates search_directories(const Words& directories, Words& problems);

/// What is on PATH, and in the trees of conda, Spack and EasyBuild.
Candidates search_usual_places(const Environment& environment, Words& problems);

}  // namespace gmd::inline survey
