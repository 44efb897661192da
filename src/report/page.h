// What a Markdown or HTML page is made of. Callers hand over plain text, and only the page escapes.
#pragma once

#include "model/comparison.h"
#include "model/gated_report.h"
#include "model/survey.h"
#include "report/terminal.h"

namespace gmd::inline report {

struct Span {
  std::string text;
  Tone tone = Tone::plain;
  bool literal = false;  ///< a path, a setting or a command
};

/// Spans with a space between them.
using Line = std::vector<Span>;

struct Table {
  Words header;
  std::vector<std::vector<Line>> rows;
  bool is_grid = false;  ///< short cells that never wrap
};

/// One box on the way from the program to the driver.
struct Stage {
  std::string name;
  std::string question;
  std::optional<Answer> answer;  ///< nothing: it has no bearing on the verdict
  EvidenceLine evidence;
};

/// What hangs on one NUMA node.
struct Locality {
  std::string title;
  Words gpus;
  Words cards;
  Words ranks;
};

class Page {
 public:
  virtual ~Page() = default;

  virtual void title(const std::string& text) = 0;
  virtual void section(const Line& heading, Tone tone = Tone::plain) = 0;
  virtual void heading(const Line& line) = 0;
  virtual void paragraph(const Line& line) = 0;
  virtual void list(const std::vector<Line>& items) = 0;
  virtual void code(const Words& lines) = 0;
  virtual void table(const Table& table) = 0;

  /// What follows is folded away until `end_details`.
  virtual void begin_details(const std::string& summary) = 0;
  virtual void end_details() = 0;

  virtual void chain(const std::vector<Stage>& stages) = 0;
  virtual void topology(const std::vector<Locality>& localities) = 0;
  virtual void plot(const BenchScope& scope) = 0;
  virtual void plot(const Tuning& tuning) = 0;

  [[nodiscard]] virtual std::string finish() = 0;
};

void compose(Page& page, const GatedReport& gated);
void compose(Page& page, const Survey& survey);
void compose(Page& page, const Comparison& comparison);

void compose_nodes(Page& page, const Report& report);
void compose_tuning(Page& page, const Tuning& tuning);
void compose_bench(Page& page, const Bench& bench);

inline Span literal(std::string text) { return {std::move(text), Tone::plain, true}; }
inline Span faint(std::string text) { return {std::move(text), Tone::faint}; }
inline Span plain(std::string_view text) { return {std::string(text)}; }

}  // namespace gmd::inline report
