// Reads the machine. Nothing here starts a program.
#pragma once

#include "model/environment.h"
#include "model/facts.h"
#include "system/resources.h"

namespace gmd::inline inspect {

/// What to examine, as the user named it.
struct Target {
  Question question;
  std::string mpi;
  std::string program;
  Words launcher;
};

/// Throws InputError when something that the user named cannot be read.
Facts collect_facts(const Target& target, const Environment& environment,
                    const Resources& resources);

}  // namespace gmd::inline inspect
