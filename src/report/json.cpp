#include "report/json.h"

#include "model/errors.h"
#include "report/json_fields.h"
#include "report/triage_fields.h"

namespace gmd::inline report {
namespace {

using Json = nlohmann::ordered_json;
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

template <class T>
Json to_value(const T& value);

template <class T>
void from_value(const Json& json, T& value);

struct Writer {
  Json object = Json::object();

  void always(const char* key, const auto& value) { object[key] = to_value(value); }

  void unless_empty(const char* key, const auto& value) {
    Json json = to_value(value);
    if (!json.empty() && !(json.is_string() && json.get_ref<const std::string&>().empty()))
      object[key] = std::move(json);
  }

  template <class T>
  void unless_default(const char* key, const T& value) {
    if (value != T{}) always(key, value);
  }
};

struct Reader {
  const Json& object;

  void always(const char* key, auto& value) const { from_value(object.at(key), value); }

  void unless_empty(const char* key, auto& value) const {
    if (object.contains(key)) always(key, value);
  }

  void unless_default(const char* key, auto& value) const { unless_empty(key, value); }
};

template <class T>
Json to_value(const T& value) {
  if constexpr (std::same_as<T, FindingId>) {
    return id_text(value);
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (Plain<T>) {
    return value;
  } else if constexpr (Optional<T>) {
    return value ? to_value(*value) : Json();
  } else if constexpr (std::same_as<T, Variables> || std::same_as<T, OperationAnswers>) {
    Json object = Json::object();
    for (const auto& [key, item] : value)
      object[to_value(key).template get<std::string>()] = to_value(item);
    return object;
  } else if constexpr (List<T>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(to_value(item));
    return array;
  } else {
    Writer writer;
    fields(writer, const_cast<T&>(value));  // the list of fields is shared with the reader
    return std::move(writer.object);
  }
}

template <NamedEnum E>
E named(const std::string& text) {
  if (const auto value = parse_enum<E>(text)) return *value;
  throw InputError("the report has a value that this version does not know: " + text);
}

template <class T>
void from_value(const Json& json, T& value) {
  if constexpr (NamedEnum<T>) {
    value = named<T>(json.get<std::string>());
  } else if constexpr (Plain<T>) {
    value = json.get<T>();
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) from_value(json, value.emplace());
  } else if constexpr (std::same_as<T, Variables>) {
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>())
      value.emplace_back(name, item.template get<std::string>());
  } else if constexpr (std::same_as<T, OperationAnswers>) {
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>())
      from_value(item, value[named<Operation>(name)]);
  } else if constexpr (List<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>())
      from_value(item, value.emplace_back());
  } else {
    if (!json.is_object()) throw InputError("the report is damaged: an object was expected");
    const Reader reader{json};
    fields(reader, value);
  }
}

std::string text_of(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json summary_of(const Facts& facts) {
  if (!facts.mpi) return nullptr;
  const Mpi& mpi = *facts.mpi;
  return {{"vendor", name_of(mpi.vendor)},
          {"version", mpi.version},
          {"library", at(facts.libraries, mpi.library).path},
          {"product", mpi.product},
          {"prefix", mpi.prefix}};
}

/// Rules and renderers follow these positions without looking.
void check_positions(const Facts& facts) {
  const auto check = [](const Libraries& libraries, int index, bool optional = false) {
    if ((index < 0 || index >= static_cast<int>(libraries.size())) &&
        !(optional && index == kNoLibrary)) {
      throw InputError("the report is damaged: it refers to a library that it does not list");
    }
  };
  for (const Libraries* libraries :
       {&facts.libraries, &facts.launcher.libraries, &facts.spare_launcher.libraries}) {
    for (const Library& library : *libraries) {
      check(*libraries, library.parent, true);
      for (const int needed : library.needs) check(*libraries, needed);
    }
  }
  for (const Interposer& interposer : facts.interposers) check(facts.libraries, interposer.library);
  if (facts.mpi) {
    check(facts.libraries, facts.mpi->library);
    for (const Component& component : facts.mpi->components)
      check(facts.libraries, component.library);
  }
  if (facts.ucx) {
    check(facts.libraries, facts.ucx->library);
    for (const UcxModule& module : facts.ucx->modules) check(facts.libraries, module.library);
  }
}

void check_version(const Json& json) {
  const int version = json.at("schema_version").get<int>();
  if (version != kSchemaVersion) {
    throw InputError("the report has schema version " + std::to_string(version) +
                     ", and this gpu-mpi-doctor reads version " + std::to_string(kSchemaVersion));
  }
}

/// Copying a value recurses. The parser's own callback could count too, but takes quadratic time.
void check_depth(std::string_view text) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepest)
      throw InputError("the report is damaged: it is nested too deeply");
  }
}

Report read_report(const Json& json) {
  Report report;
  for (const Backend backend : all_of<Backend>()) {
    from_value(json.at("backends").at(std::string(name_of(backend))),
               report.diagnosis.backends.emplace_back());
    report.diagnosis.backends.back().backend = backend;
  }
  from_value(json.at("findings"), report.diagnosis.findings);
  from_value(json.at("nodes"), report.diagnosis.nodes);
  from_value(json.at("bench"), report.diagnosis.bench);
  Reader{json}.unless_empty("tuning", report.diagnosis.tuning);
  Reader{json}.unless_empty("job", report.diagnosis.job);
  Reader{json}.unless_empty("calls", report.diagnosis.calls);
  from_value(json.at("facts"), report.facts);
  check_positions(report.facts);
  // Reports of 0.1.0 show this only by the wording.
  auto& findings = report.diagnosis.findings;
  const bool is_marked = std::ranges::any_of(findings, &Finding::is_reason);
  for (Finding& finding : findings) {
    if (!is_marked && finding.backend)
      finding.is_reason = backend_of(report, finding)->reason == finding.summary;
  }
  return report;
}

Survey read_survey(const Json& json) {
  Survey survey;
  for (const Json& entry : json.at("installations").get_ref<const Json::array_t&>()) {
    Installation& installation = survey.installations.emplace_back();
    from_value(entry, installation);
    installation.report = read_report(entry);
  }
  Reader{json}.unless_empty("problems", survey.problems);
  return survey;
}

Json new_document() { return {{"schema_version", kSchemaVersion}, {"tool_version", GMD_VERSION}}; }

void write_report(Json& json, const Report& report) {
  json["mpi"] = summary_of(report.facts);
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    Json& entry = json["backends"][std::string(name_of(backend.backend))] = to_value(backend);
    entry["capability"] = to_value(capability(report, backend));  // derived, so never read back
  }
  json["findings"] = to_value(report.diagnosis.findings);
  json["nodes"] = to_value(report.diagnosis.nodes);
  json["bench"] = to_value(report.diagnosis.bench);
  if (report.diagnosis.tuning) json["tuning"] = to_value(report.diagnosis.tuning);
  if (report.diagnosis.job) {
    json["job"] = to_value(report.diagnosis.job);
    json["calls"] = to_value(report.diagnosis.calls);
  }
  json["facts"] = to_value(report.facts);
}

}  // namespace

std::string render_json(const Report& report) {
  Json json = new_document();
  write_report(json, report);
  return text_of(json);
}

std::string render_json(const Survey& survey) {
  Json json = new_document();
  json["problems"] = survey.problems;
  Json& entries = json["installations"] = Json::array();
  for (const Installation& installation : survey.installations) {
    Json entry = new_document();
    entry.update(to_value(installation));
    write_report(entry, installation.report);
    entries.push_back(std::move(entry));
  }
  return text_of(json);
}

std::string render_json(const Comparison& comparison) {
  Json json = new_document();
  json["differences"] = to_value(comparison.differences);
  return text_of(json);
}

std::string render_json(const Triage& triage) {
  Json json = new_document();
  json["causes"] = to_value(triage.causes);
  json["stack"] = to_value(triage.stack);
  return text_of(json);
}

std::string render_json(const Watch& watch) { return text_of(to_value(watch)); }

Watch parse_watch(std::string_view text) {
  Watch watch;
  if (const Json json = Json::parse(text, nullptr, false); json.is_object())
    from_value(json, watch);
  return watch;
}

Saved parse_saved(std::string_view text) {
  check_depth(text);
  try {
    const Json json = Json::parse(text);
    check_version(json);
    if (json.contains("installations")) return read_survey(json);
    return read_report(json);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("not a report, or a damaged one: " +
                     std::string(message.substr(message.find(']') + 2, 200)));
  }
}

}  // namespace gmd::inline report
