// The output of a launch on many nodes, taken through the tool's own reader and rules.
#pragma once

#include "diagnose/diagnose.h"
#include "model/formatted.h"
#include "report/text.h"
#include "runner/records.h"

namespace gmd {

/// What one of two ranks on `node` writes. On `odd_node`, a setting makes device buffers fail.
inline Words simulated_records(int rank, int nodes, int odd_node) {
  const int node = rank / 2;
  Words records{"device ready 0 /usr/lib64/libcuda.so.1 13000 GPU 4  0",
                formatted("placement 0-63 0,1 {:08x}-0000-4000-8000-000000000000 0000:{}b:00.0 ",
                          rank, rank % 2),
                formatted("start n{:05} 4", node)};
  for (int library = 0; rank % 2 == 0 && library < 30; ++library)
    records.push_back(
        formatted("fact library mca_{}.so /opt/site/openmpi/5.0.7/lib/openmpi 0", library));
  if (rank % 2 == 0)
    records.push_back(formatted("fact setting UCX_TLS {} 0", node == odd_node ? "rc,sm" : "all"));
  append(records, {"library MPI", formatted("world {} {}", rank, 2 * nodes), "claim 1"});
  if (rank > 0) records.emplace_back("quiet");
  for (std::size_t index = 0; (rank == 0 || node == odd_node) && index < all_steps().size();
       ++index) {
    const bool fails = all_steps()[index].memory == Memory::device;
    if (rank > 0 && !fails) continue;
    records.push_back(formatted("begin {}", index));
    records.push_back(formatted("{} {} {} unknown  0 0 0 0 0", rank == 0 ? "tally" : "end", index,
                                fails ? "host_access" : "ok"));
  }
  append(records, {"finalizing", "finished"});
  return records;
}

inline Report simulate_cluster(int nodes, int odd_node) {
  RecordReader reader("N");
  for (int rank = 0; rank < 2 * nodes; ++rank) {
    for (int sequence = 0; const std::string& record : simulated_records(rank, nodes, odd_node)) {
      std::string line = formatted("{}N {} {} 0 {}", kRecordMark, rank, sequence++, record);
      line += formatted(" *{}\n", checksum(line));
      reader.feed(0, line + line);
    }
  }
  Report report;
  report.facts.libraries = {
      {.name = "libmpi.so", .path = "/opt/libmpi.so", .state = FileState::ok}};
  report.facts.mpi = {.vendor = Vendor::mpich,
                      .product = "MPICH",
                      .version = "4.3.2",
                      .library = 0,
                      .gpu_code = {Backend::cuda}};
  report.facts.launcher.kind = LauncherKind::srun;
  report.facts.runs.push_back(
      {.ranks = reader.ranks(), .nodes = reader.nodes(), .placements = reader.placements()});
  report.diagnosis = make_diagnosis(report.facts);
  return report;
}

}  // namespace gmd
