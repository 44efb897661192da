#include "report/html_plot.h"

#include <cmath>

#include "model/formatted.h"
#include "report/markup.h"
#include "report/timings.h"

namespace gmd::inline report {
namespace {

constexpr double kLeft = 46;
constexpr double kRight = 396;
constexpr double kTop = 12;
constexpr double kBottom = 222;

using Measure = double (*)(const Timing&);

/// A logarithmic axis, in powers of ten.
struct Axis {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  static double power_of(double value) { return std::log10(std::max(value, 1e-6)); }

  void include(double value) {
    low = std::min(low, power_of(value));
    high = std::max(high, power_of(value));
  }

  [[nodiscard]] double place(double value, double from, double to) const {
    return from + (to - from) * (power_of(value) - low) / std::max(high - low, 1e-3);
  }
};

double at_time(Measure measure, Timing timing, std::size_t nanoseconds) {
  timing.median = nanoseconds;
  return measure(timing);
}

class Plot {
 public:
  Plot(const BenchScope& scope, Measure measure) : scope_(scope), measure_(measure) {
    for (const Timing& timing : scope.timings) {
      sizes_.include(static_cast<double>(timing.bytes));
      for (const std::size_t time : {timing.lower_quartile, timing.median, timing.upper_quartile})
        values_.include(at_time(measure, timing, time));
    }
    values_.low = std::floor(values_.low);
    values_.high = std::max(std::ceil(values_.high), values_.low + 1);
  }

  [[nodiscard]] std::string draw(std::string_view caption) const {
    std::string svg = grid();
    for (const Buffers buffers : axes_of(scope_).buffers) svg += series(buffers);
    return formatted(
        R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 420 246" role="img" aria-label="{0}">{1}</svg></figure>)",
        caption, svg);
  }

 private:
  [[nodiscard]] double x(std::size_t bytes) const {
    return sizes_.place(static_cast<double>(bytes), kLeft, kRight);
  }
  [[nodiscard]] double y(double value) const { return values_.place(value, kBottom, kTop); }

  [[nodiscard]] std::string grid() const {
    constexpr double kLabelWidth = 56;
    std::string svg;
    for (auto power = static_cast<int>(values_.low); power <= static_cast<int>(values_.high);
         ++power) {
      const double value = std::pow(10, power);
      svg += formatted(
          R"(<path class="rule" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:g}</text>)",
          kLeft, y(value), kRight, kLeft - 6, value);
    }
    double free_from = 0;
    for (const std::size_t bytes : axes_of(scope_).sizes) {
      if (x(bytes) < free_from) continue;
      free_from = x(bytes) + kLabelWidth;
      svg += formatted(
          R"(<path class="rule" d="M{0:.1f} {1}v5"/><text x="{0:.1f}" y="{1}" dy="18" text-anchor="middle">{2}</text>)",
          x(bytes), kBottom, format_bytes(bytes));
    }
    return svg;
  }

  [[nodiscard]] std::string series(Buffers buffers) const {
    std::string line;
    std::string band;
    std::string dots;
    for (const Timing& timing : scope_.timings) {
      if (timing.buffers != buffers) continue;
      const auto point = [&](std::size_t time) {
        return formatted("{:.1f},{:.1f} ", x(timing.bytes), y(at_time(measure_, timing, time)));
      };
      line += point(timing.median);
      band = point(timing.lower_quartile) + band + point(timing.upper_quartile);
      dots += formatted(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{}, {}: {:.3g}</title></circle>)",
          x(timing.bytes), y(measure_(timing)), name_of(buffers), format_bytes(timing.bytes),
          measure_(timing));
    }
    return formatted(R"(<g class="{}"><polygon points="{}"/><polyline points="{}"/>{}</g>)",
                     name_of(buffers), band, line, dots);
  }

  const BenchScope& scope_;
  Measure measure_;
  Axis sizes_;
  Axis values_;
};

}  // namespace

std::string render_plot(const Tuning& tuning) {
  constexpr double kBarsStart = 230;
  constexpr double kLongestBar = 360;
  constexpr int kRowHeight = 24;
  double fastest = 1e-9;
  for (const TunedSet& set : tuning.sets)
    fastest = std::max({fastest, set.speed, set.highest_speed});
  const auto x = [&](double speed) { return kBarsStart + kLongestBar * speed / fastest; };
  std::string bars;
  int y = 0;
  for (const TunedSet& set : tuning.sets) {
    if (set.place == 0) continue;
    bars += formatted(
        R"svg(<g class="{0}" transform="translate(0 {1})"><text x="{2}" y="16" dx="-8" text-anchor="end">{3}</text>)svg"
        R"(<rect x="{2}" y="4" width="{4:.1f}" height="16"/><path class="range" d="M{5:.1f} 12H{6:.1f}"/>)"
        R"(<text x="{7:.1f}" y="16" dx="6">{8:.2f}</text></g>)",
        set.is_winner ? "device" : "host", y, kBarsStart, escape_markup(set.name),
        x(set.speed) - kBarsStart, x(set.lowest_speed), x(set.highest_speed),
        x(std::max(set.speed, set.highest_speed)), set.speed);
    y += kRowHeight;
  }
  return formatted(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 640 {1}" role="img" aria-label="{0}">{2}</svg></figure>)",
      "Speed against the present settings (higher is better). The line spans the rounds.", y, bars);
}

std::string render_plots(const BenchScope& scope) {
  std::string legend;
  for (const Buffers buffers : axes_of(scope).buffers)
    legend += formatted(R"(<span class="{0}">{0}</span> )", name_of(buffers));
  return formatted(
      "<div class=\"plots\">{}{}</div>\n<p class=\"legend\">{}<small>The middle half of the "
      "samples is shaded.</small></p>\n",
      Plot(scope, microseconds_of).draw("Latency in µs (lower is better)"),
      Plot(scope, gigabytes_per_second).draw("Bandwidth in GB/s (higher is better)"), legend);
}

}  // namespace gmd::inline report
