// The report for a person: the answer first, one screen in the usual case, the rest behind -v.
#pragma once

#include "report/wording.h"

namespace gmd::inline report {

std::string render_text(const Report& report, TerminalStyle style);
std::string render_text(const Survey& survey, TerminalStyle style);
std::string render_text(const Comparison& comparison, TerminalStyle style);

/// For a report of `run`.
std::string render_job(const Report& report, TerminalStyle style);

/// Its name, place, count, sizes, memory, and its ranks unless that is all of them.
Words cells_of(const Report& report, const CallResult& call);

/// The shell lines that make the change.
void render_change(Terminal& out, const Change& change);

/// The part behind -v: operations, the chain of libraries, settings and launches.
void render_details(Terminal& out, const Report& report);

void render_libraries(Terminal& out, const Libraries& libraries);
void render_run(Terminal& out, const Run& run);

void render_bench(Terminal& out, const Bench& bench);
void render_tuning(Terminal& out, const Tuning& tuning);
void render_nodes(Terminal& out, const std::vector<NodeSummary>& nodes);

/// The devices of the commonest kind of node, and where the first ranks ran. `run` has nodes.
void render_node_details(Terminal& out, const Run& run);

}  // namespace gmd::inline report
