// The JSON keys of `triage`. They are permanent: add, never rename.
#pragma once

#include "model/triage.h"

namespace gmd::inline report {

void fields(auto& io, LogLine& it) {
  io.always("file", it.file);
  io.always("line", it.line);
  io.always("text", it.text);
  io.always("count", it.count);
}

void fields(auto& io, Cause& it) {
  io.always("id", it.id);
  io.always("confidence", it.confidence);
  io.always("gpu_related", it.gpu_related);
  io.always("noise", it.noise);
  io.always("lines", it.lines);
  io.always("summary", it.summary);
  io.always("fix", it.fix);
  io.unless_empty("evidence", it.evidence);
}

}  // namespace gmd::inline report
