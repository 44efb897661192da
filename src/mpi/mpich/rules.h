// What MPICH lends to the MPIs that are made from it.
#pragma once

#include "rules/descriptors.h"
#include "rules/gpu_switch.h"

namespace gmd::mpi::mpich {

/// How a derivative with the ch4 device differs.
struct Dialect {
  const char* prefix;  ///< of its control variables, beside MPICH_ and MPIR_CVAR_
  FindingId when_off;
};

/// Every spelling of a control variable, in the order that the library reads them.
Words spellings(const Dialect& dialect, std::initializer_list<std::string_view> names);
bool is_true(const Setting* setting);

Prediction predict_ch4(const Facts& facts, Backend backend, const Dialect& dialect);

/// For ch4's own shared memory.
void predict_ipc(Path& path, const Facts& facts, const Dialect& dialect);
Tweaks ch4_tweaks(const Facts& facts, const Prediction& prediction, const Dialect& dialect);

/// Every spelling of every control variable that those rules read.
Words control_variables(const Dialect& dialect);

/// A descriptor to start from.
Product derivative(std::string title, Prediction (*predict)(const Facts&, Backend));

/// What mpichversion prints, in the lines that start with `label`.
InfoReport read_version_output(std::string_view text, const std::string& label);

/// For that output. Nothing if there is none.
std::optional<PastedOutput> read_pasted_version(std::string_view text, const Mpi& product);

}  // namespace gmd::mpi::mpich
