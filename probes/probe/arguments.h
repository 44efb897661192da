// The probe's command line: KEY=VALUE words, written by the tool (src/runner/probe_command.cpp).
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "model/protocol.h"
#include "model/steps.h"

namespace gmd::probe {

struct Arguments {
  std::string nonce;
  std::string library;  ///< libmpi, or libucp when `ucx` is set
  bool ucx = false;
  Backend backend = Backend::cuda;
  DriverChoice driver = DriverChoice::installed;
  unsigned gpus = 0;
  std::vector<std::string> integrated;  ///< the PCI addresses of integrated GPUs
  std::chrono::seconds stall{};
  std::chrono::seconds timeout{};
  std::vector<std::size_t> steps;
  std::vector<std::string> preloads;   ///< loaded ahead of the MPI, as the user's program would
  std::vector<std::string> stand_ins;  ///< the emulator's libraries, its driver first
  std::vector<std::string> runtimes;   ///< the real ones that the MPI would load
  std::string linked_driver = "libcuda.so.1";
  std::string witness;
  bool late_device = false;  ///< choose the device after MPI_Init
  std::vector<Buffers> timed;

  // What the tool found on this node, to be reported.
  std::string cpus;
  std::string numa_nodes;
  std::vector<std::string> facts;  ///< four fields for each
};

/// Throws on a word that it does not know.
Arguments parse_arguments(std::span<char*> words);

}  // namespace gmd::probe
