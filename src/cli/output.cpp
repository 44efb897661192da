#include "cli/output.h"

#include <unistd.h>

#include <filesystem>

#include "cli/console.h"
#include "model/errors.h"
#include "report/checks.h"
#include "report/json.h"
#include "report/pages.h"
#include "report/text.h"
#include "report/triage_text.h"
#include "rules/names.h"
#include "system/file_system.h"
#include "system/replace_file.h"

namespace gmd::inline cli {
namespace {

const Report& record_of(const GatedReport& gated) { return gated.report; }
const auto& record_of(const auto& result) { return result; }

std::string render(const Triage& triage, Format format, TerminalStyle style) {
  return format == Format::json ? render_json(triage) : render_text(triage, style);
}

std::string render(const auto& result, Format format, TerminalStyle style) {
  switch (format) {
    case Format::text: return render_text(record_of(result), style);
    case Format::json: return render_json(record_of(result));
    case Format::junit: return render_junit(checks_of(result));
    case Format::github: return render_annotations(checks_of(result));
    case Format::markdown:
    case Format::html: break;
  }
  const auto page = format == Format::html ? new_html_page() : new_markdown_page();
  compose(*page, result);
  return page->finish();
}

/// One destination that fails does not cost the others.
void write_all(const auto& result, const Options& options, const Environment& environment) {
  Words failures;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  };
  // Standard output is the program's, or is for a shell to evaluate.
  const bool is_taken = options.command == Command::run ||
                        (options.command == Command::tune && options.format == Format::text);
  const int stream = is_taken ? STDERR_FILENO : STDOUT_FILENO;
  if (!options.is_quiet) {
    const std::string text = render(result, options.format, style_of(stream, options, environment));
    if (stream == STDOUT_FILENO) {
      attempt([&] { write_standard_output(text); });
    } else {
      std::fwrite(text.data(), 1, text.size(), stderr);
    }
  }
  for (const OutputFile& file : options.outputs)
    attempt([&] {
      replace_file(file.path, render(result, file.format, {.verbose = options.verbose}));
    });
  if (!failures.empty()) throw InputError(join(failures, "; "));
}

/// Every file that the command line or the MPI's settings name as something to read.
Words named_inputs(const Options& options, const Environment& environment) {
  const TriageOptions& triage = options.triage;
  Words inputs{triage.report, options.target.program, options.target.mpi};
  append(inputs, options.saved);
  append(inputs, triage.logs);
  append(inputs, options.watched_command);
  if (options.command == Command::triage && (triage.logs.empty() || has(triage.logs, "-")))
    inputs.emplace_back("/dev/stdin");
  for (const std::string& word : options.target.launcher) append(inputs, split(word, "=,"));
  for (const auto& [name, value] : environment) {
    if (is_known_setting(name) || contains(name, "HOSTFILE") || contains(name, "NODEFILE"))
      append(inputs, split(value, ",:"));
  }
  inputs.push_back(environment.get("HOME") + "/.conda/environments.txt");
  return inputs;
}

}  // namespace

void check_outputs(const Options& options, const Environment& environment) {
  const FileSystem files;
  for (const OutputFile& file : options.outputs) {
    const auto refuse = [&](const std::string& why) {
      throw InputError("--output " + file.path + why);
    };
    if (!files.is_directory(parent_of(file.path))) refuse(": no such directory");
    const FileKind kind = files.kind(file.path);
    if (kind == FileKind::directory) refuse(" is a directory");
    if (kind == FileKind::special) continue;
    const bool exists = kind == FileKind::regular;
    if (access(parent_of(exists ? files.real_path(file.path) : file.path).c_str(), W_OK) != 0)
      refuse(": the directory is not writable");
    if (!exists) continue;
    if (access(file.path.c_str(), W_OK) != 0) refuse(" is write-protected");
    for (const std::string& input : named_inputs(options, environment)) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, file.path, absent))
        refuse(" would replace " + input + ", which this command reads. Choose another name");
    }
  }
}

void publish(const GatedReport& gated, const Options& options, const Environment& environment) {
  write_all(gated, options, environment);
}

void publish(const Survey& survey, const Options& options, const Environment& environment) {
  write_all(survey, options, environment);
}

void publish(const Comparison& comparison, const Options& options, const Environment& environment) {
  write_all(comparison, options, environment);
}

void publish(const Triage& triage, const Options& options, const Environment& environment) {
  write_all(triage, options, environment);
}

}  // namespace gmd::inline cli
