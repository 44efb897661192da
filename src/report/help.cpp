#include "report/help.h"

#include "model/errors.h"

namespace gmd::inline report {
namespace {

std::string_view title_of(const HelpPage& page) {
  return trim(page.markdown.substr(0, page.markdown.find('\n')), "# \r");
}

/// Pages use headings, paragraphs, "- " lists and indented blocks only.
void render_markdown(Terminal& out, std::string_view markdown) {
  std::size_t indent = 2;
  bool in_paragraph = false;
  for (const std::string& line : split(replace_all(std::string(markdown), "\r", ""), "\n", true)) {
    const bool continues = !line.empty() && !starts_with_any(line, {"#", "- ", "    "});
    if (in_paragraph && !continues) out.end_line();
    in_paragraph = continues || line.starts_with("- ");
    if (line.empty()) {
      out.gap();
      indent = 2;
    } else if (line.starts_with('#')) {
      out.gap().put(replace_all(std::string(trim(line, "# ")), "`", ""), Tone::strong).end_line();
    } else if (line.starts_with("    ")) {
      out.put(line).end_line();
    } else {
      if (line.starts_with("- ")) {
        out.put("  - ");
        indent = 4;
      }
      out.flow(replace_all(line.substr(line.starts_with("- ") ? 2 : 0), "`", ""), indent);
    }
  }
}

}  // namespace

std::string render_help_page(std::span<const HelpPage> pages, const std::string& id,
                             TerminalStyle style) {
  const std::string wanted = replace_all(lower(trim(id, "[] ")), "_", "-");
  Words similar;
  for (const HelpPage& page : pages) {
    if (page.id == wanted) {
      Terminal out(style);
      render_markdown(out, page.markdown);
      return out.text();
    }
    if (contains(page.id, wanted) || edit_distance(page.id, wanted.substr(0, 100)) <= 3)
      similar.emplace_back(page.id);
  }
  throw InputError("there is no page called " + id + ". " +
                   (similar.empty() ? "`gpu-mpi-doctor explain` lists them"
                                    : "Did you mean " + join(similar, ", ") + "?"));
}

std::string render_help_index(std::span<const HelpPage> pages, TerminalStyle style) {
  constexpr std::size_t kTitleColumn = 39;
  Terminal out(style);
  for (const bool findings : {false, true}) {
    out.put(findings ? "Findings" : "Topics", Tone::strong).end_line();
    for (const HelpPage& page : pages) {
      if (contains(page.markdown, "\n## Symptom") != findings) continue;
      out.put("  ")
          .put(page.id)
          .pad(kTitleColumn)
          .flow(replace_all(std::string(title_of(page)), "`", ""), kTitleColumn, Tone::faint)
          .end_line();
    }
    out.gap();
  }
  return out.text();
}

}  // namespace gmd::inline report
