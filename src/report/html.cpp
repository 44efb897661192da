#include "model/formatted.h"
#include "report/html_plot.h"
#include "report/html_style.h"
#include "report/markup.h"
#include "report/pages.h"
#include "report/wording.h"

namespace gmd::inline report {
namespace {

std::string html_of(const Line& line) {
  Words parts;
  for (const Span& span : line) {
    const std::string text = escape_markup(span.text);
    if (text.empty()) continue;
    if (span.literal) {
      parts.push_back("<code>" + text + "</code>");
    } else {
      parts.push_back(span.tone == Tone::plain
                          ? text
                          : formatted(R"(<span class="{}">{}</span>)", name_of(span.tone), text));
    }
  }
  return join(parts, " ");
}

class HtmlPage final : public Page {
 public:
  void title(const std::string& text) override {
    title_ = escape_markup(text);
    body_ += "<header><p class=\"brand\">gpu-mpi-doctor</p><h1>" + title_ + "</h1>\n";
    closing_ = "</header>\n";
  }

  void section(const Line& heading, Tone tone) override {
    body_ += formatted("{}<section class=\"is-{}\"><h2>{}</h2>\n", closing_, name_of(tone),
                       html_of(heading));
    closing_ = "</section>\n";
  }

  void heading(const Line& line) override { element("h3", html_of(line)); }
  void paragraph(const Line& line) override { element("p", html_of(line)); }

  void list(const std::vector<Line>& items) override {
    std::string html;
    for (const Line& item : items) html += "<li>" + html_of(item) + "</li>";
    element("ul", html);
  }

  void code(const Words& lines) override { element("pre", escape_markup(lines)); }

  void table(const Table& table) override {
    if (table.rows.empty()) return;
    body_ += formatted(R"(<div class="scroll"><table class="{}"><thead><tr>)",
                       table.is_grid             ? "grid"
                       : table.header.size() > 2 ? "records"
                                                 : "pairs");
    for (const std::string& name : table.header) body_ += "<th>" + escape_markup(name) + "</th>";
    body_ += "</tr></thead><tbody>\n";
    for (const std::vector<Line>& row : table.rows) {
      body_ += "<tr>";
      for (std::size_t i = 0; i < row.size(); ++i) {
        // On a narrow screen the header goes, and each cell carries its label.
        body_ += table.is_grid
                     ? "<td>"
                     : formatted(R"(<td data-label="{}">)", escape_markup(table.header.at(i)));
        body_ += html_of(row[i]) + "</td>";
      }
      body_ += "</tr>\n";
    }
    body_ += "</tbody></table></div>\n";
  }

  void begin_details(const std::string& summary) override {
    body_ += "<details><summary>" + escape_markup(summary) + "</summary>\n";
  }

  void end_details() override { body_ += "</details>\n"; }

  void chain(const std::vector<Stage>& stages) override {
    body_ += "<ol class=\"chain\">\n";
    for (const Stage& stage : stages) {
      using Look = std::pair<const char*, const char*>;
      const auto [state, mark] =
          pick<Look, std::optional<Answer>>(stage.answer,
                                            {{Answer::no, {"broken", "✗ no"}},
                                             {Answer::unknown, {"unsure", "? unknown"}},
                                             {Answer::yes, {"sound", "✓ yes"}}},
                                            {"idle", "n/a"});
      body_ += formatted(
          "<li class=\"{}\"><div class=\"top\"><b>{}</b><span class=\"mark\">{}</span></div>"
          "<p class=\"faint\">{}</p><p>{}</p><p class=\"place\">{}</p></li>\n",
          state, escape_markup(stage.name), mark, escape_markup(stage.question),
          escape_markup(stage.evidence.text), escape_markup(place_of(stage.evidence)));
    }
    body_ += "</ol>\n";
  }

  void topology(const std::vector<Locality>& localities) override {
    body_ += "<div class=\"topology\">\n";
    for (const Locality& one : localities) {
      body_ += "<div><b>" + escape_markup(one.title) + "</b>";
      parts("gpu", "GPU ", one.gpus);
      parts("card", "Network ", one.cards);
      parts("rank", "", one.ranks);
      body_ += "</div>\n";
    }
    body_ += "</div>\n";
  }

  void plot(const BenchScope& scope) override { body_ += render_plots(scope); }
  void plot(const Tuning& tuning) override { body_ += render_plot(tuning); }

  std::string finish() override {
    return formatted(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · gpu-mpi-doctor</title>
<style>{}</style>
</head>
<body>
{}{}<footer>Made by gpu-mpi-doctor {}</footer>
</body>
</html>
)",
                     title_, kPageStyle, body_, closing_, GMD_VERSION);
  }

 private:
  void element(std::string_view tag, const std::string& html) {
    if (!html.empty()) body_ += formatted("<{0}>{1}</{0}>\n", tag, html);
  }

  void parts(const char* kind, const char* label, const Words& names) {
    for (const std::string& name : names)
      body_ += formatted(R"(<p class="{}">{}{}</p>)", kind, label, escape_markup(name));
  }

  std::string title_;
  std::string body_;
  std::string closing_;
};

}  // namespace

std::unique_ptr<Page> new_html_page() { return std::make_unique<HtmlPage>(); }

}  // namespace gmd::inline report
