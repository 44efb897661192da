// The watcher among the other objects of the process.
#pragma once

#include "common/objects.h"

namespace gmd::watcher {

/// The definition that the program would get without the watcher, or null.
void* find_next(const char* name);

/// A program may learn whether its MPI has a function from a weak reference, as mpi4py does. Where
/// only the watcher defines it, this makes the reference null again.
void clear_weak_references();

bool is_in_watcher(const void* address);

}  // namespace gmd::watcher
