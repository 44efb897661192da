#include "report/edit_text.h"

#include "report/json_fields.h"

namespace gmd::inline report {
namespace {

struct Editor {
  const TextEdit& edit;

  template <class T>
  void visit(T& value) const {
    if constexpr (std::same_as<T, std::string>) {
      if (!value.empty()) edit(value);
    } else if constexpr (std::same_as<T, Variables>) {
      for (auto& variable : value) edit(variable.second);
    } else if constexpr (Optional<T>) {
      if (value) visit(*value);
    } else if constexpr (List<T>) {
      for (auto& item : value) visit(item);
    } else if constexpr (std::is_class_v<T> && !std::same_as<T, OperationAnswers>) {
      fields(*this, value);
    }
  }

  void always(const char* /*key*/, auto& value) const { visit(value); }
  void unless_empty(const char* /*key*/, auto& value) const { visit(value); }
  void unless_default(const char* /*key*/, auto& value) const { visit(value); }
};

}  // namespace

void edit_text(Report& report, const TextEdit& edit) {
  const Editor editor{edit};
  editor.visit(report.facts);
  editor.visit(report.diagnosis.backends);
  editor.visit(report.diagnosis.findings);
  editor.visit(report.diagnosis.nodes);
  editor.visit(report.diagnosis.bench);
  editor.visit(report.diagnosis.tuning);
  editor.visit(report.diagnosis.job);
  editor.visit(report.diagnosis.calls);
}

void edit_text(Survey& survey, const TextEdit& edit) {
  const Editor editor{edit};
  editor.visit(survey.installations);
  editor.visit(survey.problems);
  for (Installation& installation : survey.installations) edit_text(installation.report, edit);
}

}  // namespace gmd::inline report
