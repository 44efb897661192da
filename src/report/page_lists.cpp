// A survey and a comparison as pages. Each is a table.
#include "report/page.h"
#include "report/wording.h"

namespace gmd::inline report {

void compose(Page& page, const Survey& survey) {
  page.title("MPI installations");
  page.section({plain(describe_totals(survey))});
  Table table{{"Installation", "Backend", "Verdict", "Evidence", "Usable here", "Reason"}};
  for (const Installation& one : survey.installations) {
    Line label{{one.report.facts.mpi ? title_of(one.report.facts) : "", Tone::strong},
               literal(one.name),
               faint(one.aliases.empty() ? "" : "also: " + join(one.aliases, ", "))};
    if (!one.problem.empty())
      table.rows.push_back({label, {}, {{"broken", Tone::bad}}, {}, {}, {plain(one.problem)}});
    for (const BackendDiagnosis* backend : backends_in_survey(one.report)) {
      const Capability known = capability(one.report, *backend);
      table.rows.push_back({label,
                            {plain(title_of(backend->backend))},
                            {{std::string(name_of(known.verdict)), tone_of(known.verdict)}},
                            {plain(name_of(known.evidence))},
                            {plain(name_of(backend->usable_here.answer))},
                            {plain(brief_reason(one.report, *backend))}});
      label.clear();
    }
  }
  page.table(table);
  for (const std::string& problem : survey.problems)
    page.paragraph({{"warning", Tone::doubtful}, plain(problem)});
}

void compose(Page& page, const Comparison& comparison) {
  page.title("What changed");
  page.section({plain(describe_totals(comparison))});
  Table table{{"Effect", "What", "Before", "After", "Why"}};
  std::string installation;
  for (const Difference& one : fold_operations(comparison)) {
    if (one.installation != installation) {
      page.table(table);
      table.rows.clear();
      page.heading({literal(installation = one.installation)});
    }
    table.rows.push_back({{{std::string(name_of(one.effect)), tone_of(one.effect)}},
                          {plain(subject_of(one))},
                          {literal(one.before)},
                          {literal(one.after)},
                          {plain(one.reason)}});
  }
  page.table(table);
}

}  // namespace gmd::inline report
