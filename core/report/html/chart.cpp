// The chart of busbw by message size. X coordinates are percentages, so it fits any width without scaling its text.
#include <cmath>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

constexpr double height = 230;

struct Point {
  std::uint64_t bytes = 0;
  double gbs = 0;
};

struct Scale {
  double first = 0;  // log2 of the smallest size
  double last = 0;
  double step = 1;  // GB/s between grid lines
  int steps = 1;

  std::string across(double exponent) const {
    return tenths(last > first ? 2 + 96 * (exponent - first) / (last - first) : 50) + "%";
  }
  std::string x(const Point& point) const { return across(std::log2(static_cast<double>(point.bytes))); }
  double down(double gbs) const { return height * (1 - gbs / (step * steps)); }
  std::string y(double gbs) const { return tenths(down(gbs)); }
};

// A line and the label at its right end.
struct Trace {
  const char* style;
  std::string label;
  double end = 0;
  Html shapes;
};

bool drawable(std::optional<double> gbs) {
  return gbs && *gbs >= 0 && *gbs < 1e12;
}

// The chart's points, sorted by size. A long table is sampled evenly, because more points would overlap.
template <class Rows>
std::vector<Point> points_of(const Rows& rows) {
  constexpr std::size_t most = 200;
  std::vector<Point> all;
  for (const auto& row : rows) {
    if (row.bytes != 0 && drawable(row.busbw_gbs)) all.push_back({row.bytes, row.busbw_gbs});
  }
  std::ranges::stable_sort(all, {}, &Point::bytes);
  if (all.size() <= most) return all;
  std::vector<Point> kept(most);
  for (std::size_t index = 0; index < most; ++index) kept[index] = all[index * (all.size() - 1) / (most - 1)];
  return kept;
}

Scale scale_for(const std::vector<Point>& points, double highest) {
  Scale scale{std::log2(static_cast<double>(points.front().bytes)),
              std::log2(static_cast<double>(points.back().bytes))};
  highest = highest > 1e-9 ? highest * 1.03 : 1;
  const double decade = std::pow(10, std::floor(std::log10(highest / 5)));
  for (const double factor : {10.0, 5.0, 2.5, 2.0, 1.0}) {
    if (factor * decade * 6 >= highest) scale.step = factor * decade;
  }
  scale.steps = static_cast<int>(std::ceil(highest / scale.step));
  return scale;
}

Html axes(const Scale& scale, const Point& largest) {
  Html drawn = markup("<text x='-8' y='-14' text-anchor='end'>GB/s</text>");
  for (int line = 0; line <= scale.steps; ++line) {
    const std::string y = scale.y(line * scale.step);
    drawn +=
        markup("<line class='{}' x2='100%' y1='{}' y2='{}'/><text x='-8' y='{}' dy='4' text-anchor='end'>{}</text>",
               {line == 0 ? "axis" : "", y, y, y, figure(line * scale.step)});
  }
  const int stride = std::max(1, static_cast<int>(std::ceil((scale.last - scale.first) / 8)));
  for (int shift = 0, count = 0; shift < 64 && scale.last - shift >= scale.first; shift += stride, ++count) {
    const std::string x = scale.across(scale.last - shift);
    drawn += markup(
        "<line class='axis' x1='{}' x2='{}' y1='{}' y2='{}'/>"
        "<text class='{}' x='{}' y='{}' text-anchor='middle'>{}</text>",
        {x, x, tenths(height), tenths(height + 4), count % 3 == 0 ? "" : "minor", x, tenths(height + 18),
         format_size(largest.bytes >> static_cast<unsigned>(shift))});
  }
  return drawn +=
         markup("<text x='50%' y='{}' text-anchor='middle'>message size, log scale</text>\n", {tenths(height + 36)});
}

Trace curve(const char* style, const std::string& name, const std::vector<Point>& points, const Scale& scale) {
  Trace trace{style, name + " " + figure(points.back().gbs), scale.down(points.back().gbs)};
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Point& point = points[index];
    const Point& before = points[index == 0 ? 0 : index - 1];
    trace.shapes += markup("<line x1='{}' y1='{}' x2='{}' y2='{}'/><circle cx='{}' cy='{}' r='{}'/>",
                           {scale.x(before), scale.y(before.gbs), scale.x(point), scale.y(point.gbs), scale.x(point),
                            scale.y(point.gbs), name == "measured" ? "3" : "1.8"});
  }
  return trace;
}

Trace level(const char* style, const std::string& name, double gbs, const Scale& scale) {
  return {style, name + " " + figure(gbs), scale.down(gbs),
          markup("<line x2='100%' y1='{}' y2='{}'/>", {scale.y(gbs), scale.y(gbs)})};
}

// Draws the lines, and moves apart any labels that would overlap.
Html labelled(std::vector<Trace> traces) {
  constexpr double line_height = 14;
  std::ranges::stable_sort(traces, {}, &Trace::end);
  for (std::size_t index = 1; index < traces.size(); ++index)
    traces[index].end = std::max(traces[index].end, traces[index - 1].end + line_height);
  double lowest = height;
  for (auto trace = traces.rbegin(); trace != traces.rend(); ++trace) {
    trace->end = std::min(trace->end, lowest);
    lowest = trace->end - line_height;
  }
  Html drawn;
  for (const Trace& trace : traces) {
    drawn += markup("<g class='{}'>{}<text x='100%' dx='8' y='{}' dy='4'>{}</text></g>\n",
                    {trace.style, trace.shapes, tenths(trace.end), trace.label});
  }
  return drawn;
}

}  // namespace

Html busbw_chart(const CheckResult& check) {
  const std::vector<Point> measured = points_of(check.rows);
  if (measured.empty()) return {};
  std::vector<Point> baseline = points_of(check.baseline);
  std::erase_if(baseline, [&](const Point& point) {
    return point.bytes < measured.front().bytes || point.bytes > measured.back().bytes;
  });
  const bool has_floor = drawable(check.floor_gbs);
  const double floor = has_floor ? check.floor_gbs.value_or(0) : 0;
  double highest = std::max(floor, std::ranges::max(measured, {}, &Point::gbs).gbs);
  for (const Point& point : baseline) highest = std::max(highest, point.gbs);
  // A line rate far above the other figures is not drawn, because it would flatten the curve.
  const double rate = drawable(check.line_rate_gbs) ? check.line_rate_gbs.value_or(0) : 0;
  const bool rate_fits = rate > 0 && rate <= 5 * highest;
  const Scale scale = scale_for(measured, rate_fits ? std::max(highest, rate) : highest);

  std::vector<Trace> traces{curve("measured", "measured", measured, scale)};
  if (!baseline.empty()) traces.push_back(curve("baseline", "baseline", baseline, scale));
  if (has_floor) traces.push_back(level("floor", "floor", floor, scale));
  if (rate_fits) traces.push_back(level("rate", "line rate", rate, scale));
  Html drawn = axes(scale, measured.back());
  drawn += labelled(std::move(traces));

  std::string caption = "busbw against message size.";
  if (const auto gated = std::ranges::find(measured, check.gated_bytes.value_or(0), &Point::bytes);
      gated != measured.end() && has_floor) {
    drawn += markup("<circle class='ring' cx='{}' cy='{}' r='7'/>", {scale.x(*gated), scale.y(gated->gbs)});
    caption += " The floor applies at the circled size, " + format_size(gated->bytes) + ".";
  }
  if (rate > 0 && !rate_fits) caption += " The line rate, " + figure(rate) + " GB/s, is far above this chart.";
  return markup(
      "<figure><div class='plot'><svg width='100%' height='{}' role='img' aria-label='{}'>\n{}</svg></div>"
      "<figcaption>{}</figcaption></figure>\n",
      {tenths(height), caption, drawn, caption});
}

}  // namespace fabricgate::report::html
