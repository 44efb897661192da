#include "report/text.h"

namespace gmd::inline report {

std::string render_text(const Comparison& comparison, TerminalStyle style) {
  constexpr std::size_t kSubjectColumn = 12;
  constexpr std::size_t kChangeColumn = 44;
  constexpr std::size_t kLongestChange = 33;
  Terminal out(style);
  out.flow(describe_totals(comparison), 0, Tone::strong).gap();
  std::string installation;
  for (const Difference& one :
       style.verbose ? comparison.differences : fold_operations(comparison)) {
    if (one.installation != installation) out.gap().put(one.installation, Tone::strong).end_line();
    installation = one.installation;
    out.put("  ").put(name_of(one.effect), tone_of(one.effect)).pad(kSubjectColumn);
    out.put(subject_of(one)).put(" ").pad(kChangeColumn);
    if (one.before.size() + one.after.size() < kLongestChange) {
      out.flow(describe_transition(one, style.unicode ? "→" : "->"), kSubjectColumn + 2).end_line();
    } else {
      out.end_line();
      for (const auto& [label, value] : {std::pair("was", one.before), {"now", one.after}})
        out.pad(kSubjectColumn + 2)
            .put(label, Tone::faint)
            .flow(value.empty() ? "(none)" : value, kSubjectColumn + 6)
            .end_line();
    }
    if (!one.reason.empty()) out.flow(one.reason, kSubjectColumn + 2, Tone::faint).end_line();
  }
  return out.text();
}

}  // namespace gmd::inline report
