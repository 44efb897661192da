// The command line, as types.
#pragma once

#include "diagnose/gates/gate.h"
#include "inspect/inspect.h"
#include "model/exports.h"

namespace gmd::inline cli {

GMD_ENUM(Command, check, env, bench, explain, show, triage, survey, diff, run, tune)
GMD_ENUM(Format, text, json, junit, markdown, html, github)
GMD_ENUM(ColourChoice, automatic, always, never)

struct OutputFile {
  std::string path;
  Format format = Format::text;
};

struct TriageOptions {
  Words logs;
  std::string report;
  bool diagnose_target = false;
};

struct Options {
  Command command = Command::check;
  Target target;
  Gates gates;
  Format format = Format::text;
  std::vector<OutputFile> outputs;
  ColourChoice colour = ColourChoice::automatic;
  bool verbose = false;
  bool redact = false;
  std::string argument;  ///< the page to explain
  Words saved;           ///< the file to show, or the two to compare
  Words directories;     ///< to survey
  bool judge_again = false;
  Shell shell = Shell::sh;
  TriageOptions triage;
  Words site_directories;  ///< of signatures and their pages
  Words watched_command;
  bool checks_races = true;
  bool is_quiet = false;  ///< the report goes only to files
};

/// Nothing after --help or --version, which it prints. Throws InputError.
std::optional<Options> parse_options(Words arguments);

}  // namespace gmd::inline cli
