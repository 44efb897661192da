// The binary interfaces that MPIs share.
#pragma once

#include "model/named_enum.h"

namespace gmd {

GMD_ENUM(Abi, mpich, openmpi, standard)

}  // namespace gmd
