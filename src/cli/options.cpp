#include "cli/options.h"

#include <CLI/CLI.hpp>

#include "model/errors.h"
#include "rules/descriptors.h"

namespace gmd::inline cli {
namespace {

constexpr const char* kOverview = R"(Commands:
  [check] [PROGRAM]   Diagnose this environment's MPI, or the one PROGRAM loads
  env [PROGRAM]       Print the shell lines that make it work, proven by a probe
  run -- PROGRAM ...  Watch your own program, and name the line that is at fault
  triage [LOG...]     Name the cause in a failed job's output
  bench               Time device buffers against staging through the host
  tune                Find the fastest settings that pass the check
  explain [ID]        The help page of a finding or topic; the list without ID
  survey [DIR...]     One table of every MPI here, in modules, or under DIR
  show REPORT.json    Render or gate a saved report
  diff OLD NEW        What changed; exit 1 if a capability was lost

Examples:
  gpu-mpi-doctor                               test the MPI on PATH
  gpu-mpi-doctor --depth files ./my_app        predict, and run nothing
  gpu-mpi-doctor --launcher "srun -n 2 -G 2"   test under your own launch line
  gpu-mpi-doctor --require cuda --accept emulated    gate a CI job without a GPU

Exit status: 0 gates met, 1 a gate not met, 2 bad usage or input,
3 could not tell, 4 internal error.)";

/// An enumerator as it is typed.
std::string typed(NamedEnum auto value) {
  return name_of(value) == "automatic" ? "auto"
                                       : replace_all(std::string(name_of(value)), "_", "-");
}

template <NamedEnum E>
std::string choices() {
  Words words;
  for (const E value : all_of<E>()) words.push_back(typed(value));
  return join(words, "|");
}

template <NamedEnum E>
E choice(const std::string& option, const std::string& text) {
  if (const auto value = parse_enum<E>(text == "auto" ? "automatic" : lower(text))) return *value;
  throw InputError(option + " " + text + ": expected one of " +
                   replace_all(choices<E>(), "|", ", "));
}

template <NamedEnum E>
CLI::Option* add_choice(CLI::App& app, const std::string& option, E& value,
                        const std::string& help) {
  const auto store = [option, &value](const std::string& text) { value = choice<E>(option, text); };
  return app
      .add_option_function<std::string>(
          option, store, help + " (" + choices<E>() + "; default " + typed(value) + ")")
      ->type_name("WORD")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// One value each time, so that a PROGRAM after it is not taken for another.
void add_repeatable(CLI::App& app, const std::string& option, const std::string& value_name,
                    const std::string& help, const std::function<void(const std::string&)>& take) {
  const auto take_all = [take](const Words& values) {
    std::for_each(values.begin(), values.end(), take);
  };
  app.add_option_function<Words>(option, take_all, help)
      ->type_name(value_name)
      ->allow_extra_args(false);
}

Format format_of(const std::string& path) {
  constexpr auto kExtensions =
      std::to_array<std::pair<std::string_view, Format>>({{".json", Format::json},
                                                          {".txt", Format::text},
                                                          {".xml", Format::junit},
                                                          {".md", Format::markdown},
                                                          {".markdown", Format::markdown},
                                                          {".html", Format::html},
                                                          {".htm", Format::html}});
  for (const auto& [extension, format] : kExtensions) {
    if (lower(path).ends_with(extension)) return format;
  }
  throw InputError("--output " + path + ": the name must end in .json, .txt, .xml, .md or .html");
}

void add_question_options(CLI::App& app, Question& question) {
  add_choice(app, "--depth", question.depth, "How far to go");
  add_choice(app, "--device", question.device, "The device to test on");
  add_repeatable(app, "--backend", "NAME", "Diagnose this backend (" + choices<Backend>() + ")",
                 [&](const std::string& text) {
                   for (const std::string& name : split(text, ",", true))
                     add_once(question.backends, choice<Backend>("--backend", name));
                 });
  app.add_option("--timeout", question.timeout_seconds, "The deadline of one launch (default 60)")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
}

CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "is empty" : ""; }, ""};
}

void add_mpi_option(CLI::App& app, Target& target) {
  app.add_option("--mpi", target.mpi, "A prefix, compiler wrapper, launcher or libmpi file")
      ->type_name("PATH")
      ->check(not_empty());
}

void add_launch_options(CLI::App& app, Target& target, const std::string& appended,
                        int fewest_ranks) {
  Question& question = target.question;
  const auto take_line = [&](const std::string& line) {
    target.launcher = split_shell(line).value_or(Words{});
    if (target.launcher.empty()) throw InputError("--launcher is empty or has an open quote");
  };
  CLI::Option* launcher =
      app.add_option_function<std::string>("--launcher", take_line,
                                           "Your launch line; the " + appended + " is appended")
          ->type_name("LINE");
  app.add_option("--ranks", question.ranks, "Ranks to start (default 2 on each node)")
      ->type_name("N")
      ->check(CLI::Range(fewest_ranks, 200'000).description(""))
      ->excludes(launcher);
  app.add_option("--nodes", question.nodes, "Nodes to test (default: those of the allocation)")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""));
}

void add_target_options(CLI::App& app, Target& target, const std::string& program = "PROGRAM") {
  Question& question = target.question;
  app.add_option(program, target.program,
                 "An executable, a shared library, or a Python with mpi4py")
      ->type_name(program.starts_with('-') ? "PATH" : "")
      ->check(not_empty());
  add_mpi_option(app, target);
  add_question_options(app, question);
  add_launch_options(app, target, "probe", 2);
  app.add_option("--sysroot", question.sysroot,
                 "Read another machine's files under DIR; implies --depth files")
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  app.add_flag_callback(
      "--no-fix", [&] { question.try_fix = false; }, "Launch nothing to confirm a fix");
}

void add_output_options(CLI::App& app, Options& options) {
  add_choice(app, "--format", options.format,
             options.command == Command::run ? "The format of the report"
                                             : "The format of standard output");
  add_repeatable(
      app, "--output", "FILE", "Also write the report to FILE, in the format of its extension",
      [&](const std::string& path) { options.outputs.push_back({path, format_of(path)}); });
}

void add_sharing_options(CLI::App& app, Options& options, const std::string& verbose_help) {
  add_output_options(app, options);
  app.add_flag("--redact", options.redact, "Replace user names, host names and home paths");
  app.add_flag("-v,--verbose", options.verbose, verbose_help);
}

void add_saved_options(CLI::App& app, Options& options, const Words& names) {
  options.saved.resize(names.size());
  for (std::size_t i = 0; i < names.size(); ++i)
    app.add_option(names[i], options.saved[i], "A report or a survey, saved as JSON")
        ->type_name("")
        ->required();
  app.add_flag("--judge-again", options.judge_again,
               "Apply this version's rules to the saved facts");
}

void add_require_option(CLI::App& app, Options& options) {
  add_repeatable(
      app, "--require", "GATE",
      "BACKEND[:WHAT,...]; WHAT is an operation, an MPI function, direct, between_nodes or built",
      [&](const std::string& text) {
        options.gates.requirements.push_back(Requirement::parse(text));
      });
}

void add_gate_options(CLI::App& app, Options& options) {
  add_require_option(app, options);
  add_choice(app, "--accept", options.gates.accept, "The weakest evidence that meets a gate");
}

void add_survey_options(CLI::App& app, Options& options) {
  app.description("Lists every MPI on PATH, in conda, Spack and EasyBuild trees, and in modules.");
  app.add_option("DIR", options.directories, "Look only under these directories")->type_name("");
  options.target.question.depth = Depth::files;
  options.target.question.try_fix = false;
  add_question_options(app, options.target.question);
  add_gate_options(app, options);
  add_sharing_options(app, options, "Show each installation's library, and every backend");
}

void add_fail_option(CLI::App& app, Options& options) {
  add_repeatable(app, "--fail-on", "ID",
                 "Exit 1 on this finding, or on any of this severity or worse",
                 [&](const std::string& text) { options.gates.fail_on(text); });
}

void add_report_options(CLI::App& app, Options& options) {
  add_gate_options(app, options);
  add_fail_option(app, options);
  add_sharing_options(app, options, "Show every operation, library, setting and launch");
}

void add_run_options(CLI::App& app, Options& options) {
  app.description(
      "Runs your program, and names the MPI call and the line that is at fault. It launches the "
      "program, or works inside your own launch line. The report follows on standard error.");
  app.add_option("PROGRAM", options.watched_command, "The program and its arguments, after --")
      ->type_name("");
  app.positionals_at_end();
  add_mpi_option(app, options.target);
  add_launch_options(app, options.target, "program", 1);
  add_choice(app, "--device", options.target.question.device, "The device to run on");
  app.add_flag_callback(
      "--no-race-check", [&] { options.checks_races = false; },
      "Never wait for the GPU, and find no races");
  add_fail_option(app, options);
  add_sharing_options(app, options, "Show every call site, and what was added to the environment");
}

/// The program's own arguments must not meet the parser, which would expand those like [a,b].
Words take_command(Words& arguments) {
  const auto mark = std::ranges::find(arguments, "--");
  Words command(mark == arguments.end() ? mark : mark + 1, arguments.end());
  arguments.erase(mark, arguments.end());
  return command;
}

void add_tune_options(CLI::App& app, Options& options) {
  app.description(
      "Checks some sets of settings, times those that pass, and prints the best as shell lines. "
      "The "
      "ranking goes to standard error.");
  int& budget = options.target.question.tune_seconds = 120;
  add_target_options(app, options.target);
  app.add_option("--budget", budget, "Start no launch that would end after this (default 120)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
  add_choice(app, "--shell", options.shell, "The language of the lines");
  add_sharing_options(app, options, "Show every operation, library, setting and launch");
}

void add_site_option(CLI::App& app, Options& options) {
  add_repeatable(app, "--signatures", "DIR",
                 "A site's own signatures and pages; also GPU_MPI_DOCTOR_SIGNATURES",
                 [&](const std::string& path) { options.site_directories.push_back(path); });
}

void add_triage_options(CLI::App& app, Options& options) {
  Words programs;
  for (const Names* names : all_names()) {
    if (!names->info_patterns.empty()) programs.push_back(names->info_program);
  }
  app.description("Names the cause in a failed job's output, or in pasted output of " +
                  join(programs, ", ") + '.');
  app.add_option("LOG", options.triage.logs, "The files of one job; standard input by default")
      ->type_name("");
  app.add_option("--report", options.triage.report, "A saved diagnosis of the job's MPI")
      ->type_name("FILE");
  add_site_option(app, options);
  add_output_options(app, options);
  app.add_flag("-v,--verbose", options.verbose, "Show every cause and line");
  CLI::App* target = app.add_option_group("The job's MPI", "Any of these diagnoses it as well");
  options.target.question.depth = Depth::files;
  add_target_options(*target, options.target, "--program");
  app.final_callback([&app, target, &options, &triage = options.triage] {
    const auto is_offered = [](Format format) {
      return format == Format::text || format == Format::json;
    };
    if (!is_offered(options.format) ||
        !std::ranges::all_of(options.outputs, is_offered, &OutputFile::format))
      throw InputError("triage writes only text and JSON");
    triage.diagnose_target = target->count_all() > 0;
    if (app.count("--report") > 0 && triage.report.empty()) throw InputError("--report is empty");
    if (triage.diagnose_target && !triage.report.empty())
      throw InputError("--report is a diagnosis already, so it excludes --mpi and its like");
  });
}

void complete_question(const CLI::App& app, Options& options) {
  Question& question = options.target.question;
  if (!question.sysroot.empty()) {
    if (app.count("--depth") > 0 && question.depth != Depth::files)
      throw InputError("--sysroot runs nothing, so it needs --depth files");
    question.depth = Depth::files;
  }
  if ((question.bench || question.tune_seconds > 0) && question.depth != Depth::live)
    throw InputError(typed(options.command) +
                     " has to launch a job, so it needs --depth live and no --sysroot");
  if (question.tune_seconds > 0 && !question.try_fix)
    throw InputError("tune has to try other settings, so it does not take --no-fix");
  if (question.ranks > 0 && question.nodes > 0 && question.ranks % question.nodes != 0)
    throw InputError("--ranks must be a multiple of --nodes");
  for (const Requirement& requirement : options.gates.requirements) {
    if (requirement.backend) add_once(question.required, *requirement.backend);
    for (const Operation operation : requirement.operations)
      add_once(question.operations, operation);
  }
}

}  // namespace

std::optional<Options> parse_options(Words arguments) {
  Options options;
  const auto command = arguments.empty() ? std::nullopt : parse_enum<Command>(arguments.front());
  if (command) {
    options.command = *command;
    arguments.erase(arguments.begin());
  }
  CLI::App app("Tells whether an MPI will accept GPU buffers, and if not, why.",
               command ? "gpu-mpi-doctor " + typed(*command) : "gpu-mpi-doctor");
  app.get_formatter()->column_width(24);
  app.set_version_flag("--version", "gpu-mpi-doctor " GMD_VERSION);
  switch (options.command) {
    case Command::check:
      add_target_options(app, options.target);
      add_report_options(app, options);
      app.footer(kOverview);
      break;
    case Command::env:
      app.description(
          R"x(Prints the settings that make GPU buffers work: eval "$(gpu-mpi-doctor env)")x");
      add_target_options(app, options.target);
      add_require_option(app, options);
      options.gates.accept = Evidence::emulated;
      add_choice(app, "--accept", options.gates.accept,
                 "The weakest evidence that counts as proof");
      add_choice(app, "--shell", options.shell, "The language of the lines");
      break;
    case Command::bench:
      app.description(
          "Times device buffers, staging through pinned host memory, and host buffers.");
      options.target.question.bench = true;
      options.target.question.try_fix = false;
      add_target_options(app, options.target);
      add_report_options(app, options);
      break;
    case Command::tune: add_tune_options(app, options); break;
    case Command::explain:
      app.add_option("ID", options.argument, "A finding or a topic")->type_name("");
      add_site_option(app, options);
      break;
    case Command::run: add_run_options(app, options); break;
    case Command::triage: add_triage_options(app, options); break;
    case Command::show:
      add_saved_options(app, options, {"REPORT"});
      add_report_options(app, options);
      break;
    case Command::survey: add_survey_options(app, options); break;
    case Command::diff:
      app.description(
          "Shows what changed. Exits with 1 if a capability was lost, 3 if one is less certain.");
      add_saved_options(app, options, {"OLD", "NEW"});
      add_sharing_options(app, options, "Show each transfer by itself");
      break;
  }
  add_choice(app, "--color", options.colour, "Colour in text");
  const Words watched = options.command == Command::run ? take_command(arguments) : Words{};
  try {
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::Error& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
  if (options.command == Command::run) {
    if (watched.empty() || !options.watched_command.empty())
      throw InputError("run needs -- between its options and the program: run -- ./my_app");
    options.watched_command = watched;
  }
  complete_question(app, options);
  return options;
}

}  // namespace gmd::inline cli
