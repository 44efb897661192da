// What `triage` concludes from a job's output.
#pragma once

#include "model/report.h"

namespace gmd {

/// From weakest to strongest.
GMD_ENUM(Confidence, possible, likely, certain)

/// Counting further would tell nobody anything, and a flood of one message would slow the scan.
inline constexpr std::uint64_t kMostRepeats = 100'000;

/// The first of the lines that say the same thing.
struct LogLine {
  std::string file;
  std::uint64_t line = 0;
  std::string text;
  std::uint64_t count = 0;  ///< at most kMostRepeats
};

inline bool holds_line(const std::vector<LogLine>& lines, const LogLine& line) {
  return std::any_of(lines.begin(), lines.end(), [&](const LogLine& other) {
    return other.file == line.file && other.line == line.line && other.text == line.text;
  });
}

struct Cause {
  std::string id;  ///< not a FindingId, because a site adds its own
  Confidence confidence = Confidence::possible;
  bool gpu_related = true;
  bool noise = false;  ///< printed, but not why the job failed
  std::string summary;
  Fix fix;
  std::vector<LogLine> lines;
  std::vector<EvidenceLine> evidence;  ///< from the diagnosis of the MPI
  bool has_page = false;
};

struct Triage {
  std::vector<Cause> causes;  ///< best first
  Words stack;                ///< the MPI and UCX that were diagnosed or pasted
  bool empty_input = false;
  bool diagnosed = false;
  bool open_host_copy = false;  ///< a host copy faulted, and nothing settles why
};

}  // namespace gmd
