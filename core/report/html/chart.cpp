// The charts of busbw by message size and by number of nodes. X coordinates are percentages, so a chart fits any width
// without scaling its text.
#include <cmath>

#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

constexpr double height = 230;

struct Point {
  std::uint64_t size = 0;  // in bytes or in nodes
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
  std::string x(const Point& point) const { return across(std::log2(static_cast<double>(point.size))); }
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
  std::ranges::stable_sort(all, {}, &Point::size);
  if (all.size() <= most) return all;
  std::vector<Point> kept(most);
  for (std::size_t index = 0; index < most; ++index) kept[index] = all[index * (all.size() - 1) / (most - 1)];
  return kept;
}

Scale scale_for(const std::vector<Point>& points, double highest) {
  Scale scale{std::log2(static_cast<double>(points.front().size)), std::log2(static_cast<double>(points.back().size))};
  highest = highest > 1e-9 ? highest * 1.03 : 1;
  const double decade = std::pow(10, std::floor(std::log10(highest / 5)));
  for (const double factor : {10.0, 5.0, 2.5, 2.0, 1.0}) {
    if (factor * decade * 6 >= highest) scale.step = factor * decade;
  }
  scale.steps = static_cast<int>(std::ceil(highest / scale.step));
  return scale;
}

Html speed_axis(const Scale& scale) {
  Html drawn = markup("<text x='-8' y='-14' text-anchor='end'>GB/s</text>");
  for (int line = 0; line <= scale.steps; ++line) {
    const std::string y = scale.y(line * scale.step);
    drawn +=
        markup("<line class='{}' x2='100%' y1='{}' y2='{}'/><text x='-8' y='{}' dy='4' text-anchor='end'>{}</text>",
               {line == 0 ? "axis" : "", y, y, y, figure(line * scale.step)});
  }
  return drawn;
}

// A narrow window hides the labels that are not `major`.
Html tick(const std::string& x, const std::string& label, bool major) {
  return markup(
      "<line class='axis' x1='{}' x2='{}' y1='{}' y2='{}'/>"
      "<text class='{}' x='{}' y='{}' text-anchor='middle'>{}</text>",
      {x, x, tenths(height), tenths(height + 4), major ? "" : "minor", x, tenths(height + 18), label});
}

Html axis_title(const char* title) {
  return markup("<text x='50%' y='{}' text-anchor='middle'>{}</text>\n", {tenths(height + 36), title});
}

Html size_axis(const Scale& scale, const Point& largest) {
  Html drawn;
  const int stride = std::max(1, static_cast<int>(std::ceil((scale.last - scale.first) / 8)));
  for (int shift = 0, count = 0; shift < 64 && scale.last - shift >= scale.first; shift += stride, ++count) {
    drawn += tick(scale.across(scale.last - shift), format_size(largest.size >> static_cast<unsigned>(shift)),
                  count % 3 == 0);
  }
  return drawn += axis_title("message size, log scale");
}

// Labels the sizes from the largest down, and skips one that would overlap the label before it.
Html node_axis(const Scale& scale, const std::vector<Point>& sorted) {
  Html drawn;
  double room = scale.last;
  int count = 0;
  for (auto point = sorted.rbegin(); point != sorted.rend(); ++point) {
    const double exponent = std::log2(static_cast<double>(point->size));
    if (exponent > room) continue;
    drawn += tick(scale.x(*point), std::to_string(point->size), count++ % 2 == 0);
    room = exponent - std::max((scale.last - scale.first) / 20, 0.01);
  }
  return drawn += axis_title("nodes in a group, log scale");
}

Trace curve(const char* style, const std::string& name, const std::vector<Point>& points, const Scale& scale,
            const char* radius) {
  Trace trace{style, name + " " + figure(points.back().gbs), scale.down(points.back().gbs)};
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Point& point = points[index];
    const Point& before = points[index == 0 ? 0 : index - 1];
    trace.shapes += markup("<line x1='{}' y1='{}' x2='{}' y2='{}'/><circle cx='{}' cy='{}' r='{}'/>",
                           {scale.x(before), scale.y(before.gbs), scale.x(point), scale.y(point.gbs), scale.x(point),
                            scale.y(point.gbs), radius});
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

Html plot(const Html& drawn, const std::string& caption) {
  return markup(
      "<figure><div class='plot'><svg width='100%' height='{}' role='img' aria-label='{}'>\n{}</svg></div>"
      "<figcaption>{}</figcaption></figure>\n",
      {tenths(height), caption, drawn, caption});
}

std::vector<Point> scale_points(const ScaleCurve& tested, std::optional<double> TestFigures::* figure_of) {
  std::vector<Point> points;
  for (const auto& [nodes, test] : tested.tests) {
    if (drawable(test->*figure_of)) points.push_back({static_cast<std::uint64_t>(nodes), *(test->*figure_of)});
  }
  return points;
}

// A median can hide one slow group, so a failed test is marked at its slowest group, or at zero if it has no figure.
// A stem ties the mark to its curve.
Html failure_marks(const ScaleCurve& tested, const char* style, const Scale& scale) {
  Html marks;
  for (const auto& [nodes, test] : tested.tests) {
    if (test->verdict != Verdict::fail) continue;
    const Point point{static_cast<std::uint64_t>(nodes), drawable(test->min) ? *test->min : 0};
    const std::string x = scale.x(point);
    const std::string y = scale.y(point.gbs);
    marks += markup(
        "<line class='stem {}' x1='{}' x2='{}' y1='{}' y2='{}'/>"
        "<text class='failed' x='{}' y='{}' dy='7' text-anchor='middle'>×</text>",
        {style, x, x, y, drawable(test->median) ? scale.y(*test->median) : y, x, y});
  }
  return marks;
}

}  // namespace

Html scale_chart(const std::vector<ScaleCurve>& curves) {
  constexpr std::array<std::array<const char*, 2>, 3> styles{
      {{"first", "first limit"}, {"second", "second limit"}, {"third", "third limit"}}};
  std::vector<Point> all;
  for (const ScaleCurve& tested : curves) {
    for (const auto& [nodes, test] : tested.tests) {
      for (const std::optional<double>& gbs : {test->min, test->median, test->limit})
        all.push_back({static_cast<std::uint64_t>(nodes), drawable(gbs) ? *gbs : 0});
    }
  }
  if (all.empty()) return {};
  std::ranges::sort(all, {}, &Point::size);
  const Scale scale = scale_for(all, std::ranges::max(all, {}, &Point::gbs).gbs);
  std::vector<Trace> traces;
  Html marks;
  for (std::size_t index = 0; index < curves.size(); ++index) {
    const ScaleCurve& tested = curves[index];
    const auto& [style, limit_style] = styles[index % styles.size()];
    if (const auto points = scale_points(tested, &TestFigures::median); !points.empty())
      traces.push_back(curve(style, tested.name, points, scale, "3"));
    if (const auto points = scale_points(tested, &TestFigures::limit); !points.empty())
      traces.push_back(curve(limit_style, tested.name + " limit", points, scale, "1.5"));
    marks += failure_marks(tested, style, scale);
  }
  return plot(markup("{}{}{}{}", {speed_axis(scale), node_axis(scale, all), labelled(std::move(traces)), marks}),
              std::string("busbw of the median group against its number of nodes. The dashed lines are the limits.") +
                  (marks.empty() ? "" : " × marks the slowest group of a test that failed."));
}

Html busbw_chart(const CheckResult& check) {
  const std::vector<Point> measured = points_of(check.rows);
  if (measured.empty()) return {};
  std::vector<Point> baseline = points_of(check.baseline);
  std::erase_if(baseline, [&](const Point& point) {
    return point.size < measured.front().size || point.size > measured.back().size;
  });
  const bool has_floor = drawable(check.floor_gbs);
  const double floor = has_floor ? check.floor_gbs.value_or(0) : 0;
  double highest = std::max(floor, std::ranges::max(measured, {}, &Point::gbs).gbs);
  for (const Point& point : baseline) highest = std::max(highest, point.gbs);
  // A line rate far above the other figures is not drawn, because it would flatten the curve.
  const double rate = drawable(check.line_rate_gbs) ? check.line_rate_gbs.value_or(0) : 0;
  const bool rate_fits = rate > 0 && rate <= 5 * highest;
  const Scale scale = scale_for(measured, rate_fits ? std::max(highest, rate) : highest);

  std::vector<Trace> traces{curve("measured", "measured", measured, scale, "3")};
  if (!baseline.empty()) traces.push_back(curve("baseline", "baseline", baseline, scale, "1.8"));
  if (has_floor) traces.push_back(level("floor", "floor", floor, scale));
  if (rate_fits) traces.push_back(level("rate", "line rate", rate, scale));
  Html drawn = speed_axis(scale);
  drawn += size_axis(scale, measured.back());
  drawn += labelled(std::move(traces));

  std::string caption = "busbw against message size.";
  if (const auto gated = std::ranges::find(measured, check.gated_bytes.value_or(0), &Point::size);
      gated != measured.end() && has_floor) {
    drawn += markup("<circle class='ring' cx='{}' cy='{}' r='7'/>", {scale.x(*gated), scale.y(gated->gbs)});
    caption += " The floor applies at the circled size, " + format_size(gated->size) + ".";
  }
  if (rate > 0 && !rate_fits) caption += " The line rate, " + figure(rate) + " GB/s, is far above this chart.";
  return plot(drawn, caption);
}

}  // namespace fabricgate::report::html
