// The files of Open MPI 5's --tune, as process_tune_files in PRRTE's schizo_ompi.c reads them.
#include "mpi/openmpi/collect.h"

namespace gmd::mpi::openmpi {
namespace {

class TuneReader {
 public:
  explicit TuneReader(const Environment& environment) : environment_(environment) {}

  /// Why mpirun refuses the file, if it does.
  std::optional<FileProblem> read(const std::string& path, std::string text) {
    // It takes the last character for a newline, whatever it is.
    if (!text.empty()) text.pop_back();
    place_ = {.source = SettingSource::file, .file = path};
    for (const std::string& line : split(text, "\n", true)) {
      ++place_.line;
      read_line(split(line, " ", true));
      if (!objection_.empty()) return FileProblem{path, objection_, true, true, place_.line};
    }
    return std::nullopt;
  }

  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  void read_line(const Words& words) {
    const auto word = [&](std::size_t index) {
      return index < words.size() ? std::string(trim(words[index], "\"")) : "";
    };
    for (std::size_t i = 0; i < words.size() && !words[i].empty() && words[i][0] != '#'; ++i) {
      if (words[i] == "-x" && i + 1 < words.size()) {
        if (!word(++i).ends_with('*')) assign(word(i), false);
      } else if (words[i] == "--mca" && i + 2 < words.size()) {
        assign(word(i + 1) + '=' + word(i + 2), true);
        i += 2;
      } else {
        assign(words[i], true);
      }
    }
  }

  void assign(const std::string& word, bool is_parameter) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      // A bare name passes on a variable.
      if (environment_.find(word) == nullptr) objection_ = "a word is not NAME=VALUE";
      return;
    }
    Setting setting = place_;
    setting.name = word.substr(0, equals);
    setting.value = word.substr(equals + 1);
    if (setting.name == "mca_base_env_list") {
      for (const std::string& entry : split(setting.value, ";")) assign(entry, false);
      return;
    }
    if (is_parameter && !setting.name.starts_with(kMcaPrefix)) setting.name.insert(0, kMcaPrefix);
    const auto [known, is_new] = values_.try_emplace({setting.name, is_parameter}, setting.value);
    if (known->second != setting.value) objection_ = "a name gets a second value";
    if (is_new) settings_.push_back(setting);
  }

  const Environment& environment_;
  Setting place_;
  Settings settings_;
  std::map<std::pair<std::string, bool>, std::string> values_;
  std::string objection_;
};

}  // namespace

Settings read_prrte_tune_files(Facts& facts, const FileSystem& files, const Words& paths,
                               const Environment& environment) {
  TuneReader reader(environment);
  for (const std::string& path : paths) {
    const auto problem = files.exists(path)
                             ? reader.read(path, read_settings_file(facts, files, path))
                             : FileProblem{path, "it does not exist", true, true};
    if (!problem) continue;
    facts.problems.push_back(*problem);
    break;
  }
  return reader.settings();
}

}  // namespace gmd::mpi::openmpi
