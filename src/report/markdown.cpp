#include <cctype>

#include "model/formatted.h"
#include "report/pages.h"
#include "report/wording.h"

namespace gmd::inline report {
namespace {

/// More backticks than any run of them in the text.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::string fence(shortest, '`');
  while (contains(text, fence)) fence += '`';
  return fence;
}

std::string code_span(const std::string& text, bool in_table) {
  const std::string fence = fence_for(text, 1);
  const char* pad = fence.size() > 1 ? " " : "";
  return fence + pad + (in_table ? replace_all(text, "|", "\\|") : text) + pad + fence;
}

/// Forges make links, mentions and references of such words even when they are escaped.
bool would_link(std::string_view word) {
  return word.find_first_of("@#") != std::string_view::npos || contains(word, "://") ||
         contains(lower(word), "www.");
}

std::string escape(const std::string& text, bool in_table) {
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0;
  };
  Words words = split(text, " ");
  for (std::string& word : words) {
    if (would_link(word)) {
      word = code_span(word, in_table);
      continue;
    }
    std::string escaped;
    for (std::size_t i = 0; i < word.size(); ++i) {
      const bool inside =
          i > 0 && i + 1 < word.size() && is_word(word[i - 1]) && is_word(word[i + 1]);
      // A line could start a list or a rule, or in GitLab a quick action.
      const bool opens_block =
          &word == &words.front() && !in_table &&
          (i == 0 ? contains("-+=/", word.substr(0, 1))
                  : contains(".)", word.substr(i, 1)) && word.find_first_not_of("0123456789") == i);
      if (opens_block || contains("\\`*[]<>&|~$!", word.substr(i, 1)) ||
          (word[i] == '_' && !inside))
        escaped += '\\';
      escaped += word[i];
    }
    word = escaped;
  }
  return join(words, " ");
}

std::string text_of(const Line& line, bool in_table = false) {
  Words parts;
  for (const Span& span : line) {
    const std::string clean(trim(printable(span.text)));
    if (clean.empty()) continue;
    const std::string text = span.literal ? code_span(clean, in_table) : escape(clean, in_table);
    const bool stands_out = span.tone != Tone::plain && span.tone != Tone::faint &&
                            !(in_table && span.tone == Tone::good);
    parts.push_back(stands_out ? "**" + text + "**" : text);
  }
  return join(parts, " ");
}

/// A heading has no second colour for its aside.
Line with_asides_set_off(Line line) {
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (line[i].tone == Tone::faint) line[i].text = "· " + line[i].text;
  }
  return line;
}

class MarkdownPage final : public Page {
 public:
  void title(const std::string& text) override { block("# " + text_of({plain(text)})); }

  void section(const Line& heading, Tone /*tone*/) override {
    block("## " + text_of(with_asides_set_off(heading)));
  }

  void heading(const Line& line) override { block("### " + text_of(with_asides_set_off(line))); }
  void paragraph(const Line& line) override { block(text_of(line)); }

  void list(const std::vector<Line>& items) override {
    Words lines;
    for (const Line& item : items) lines.push_back("- " + text_of(item));
    block(join(lines, "\n"));
  }

  void code(const Words& lines) override {
    std::string body;
    for (const std::string& line : lines) body += printable(line) + '\n';
    const std::string fence = fence_for(body, 3);
    if (!body.empty()) block(fence + '\n' + body + fence);
  }

  void table(const Table& table) override {
    if (table.rows.empty()) return;
    std::string text = "| " + join(table.header, " | ") + " |\n|" +
                       join(Words(table.header.size(), "---"), "|") + '|';
    for (const std::vector<Line>& row : table.rows) {
      text += "\n|";
      for (const Line& cell : row) text += ' ' + text_of(cell, true) + " |";
    }
    block(text);
  }

  void begin_details(const std::string& summary) override {
    block("<details><summary>" + summary + "</summary>");
  }

  void end_details() override { block("</details>"); }

  void chain(const std::vector<Stage>& stages) override {
    Table links{{"Link", "Holds", "Evidence"}};
    for (const Stage& stage : stages) {
      links.rows.push_back(
          {{plain(stage.name + ": " + stage.question)},
           {stage.answer ? Span{std::string(name_of(*stage.answer)), tone_of(*stage.answer)}
                         : plain("n/a")},
           {plain(stage.evidence.text), literal(place_of(stage.evidence))}});
    }
    table(links);
  }

  void topology(const std::vector<Locality>& localities) override {
    Table places{{"Place", "GPUs", "Network cards", "Ranks"}};
    for (const Locality& one : localities) {
      places.rows.push_back({{plain(one.title)},
                             {plain(join(one.gpus, "; "))},
                             {plain(join(one.cards, "; "))},
                             {plain(join(one.ranks, "; "))}});
    }
    table(places);
  }

  /// Markdown has no pictures, and the table of timings follows.
  void plot(const BenchScope& /*scope*/) override {}
  void plot(const Tuning& /*tuning*/) override {}

  std::string finish() override { return text_ + "Made by gpu-mpi-doctor " GMD_VERSION ".\n"; }

 private:
  void block(const std::string& text) {
    if (!text.empty()) text_ += text + "\n\n";
  }

  std::string text_;
};

}  // namespace

std::unique_ptr<Page> new_markdown_page() { return std::make_unique<MarkdownPage>(); }

}  // namespace gmd::inline report
