/* The plots: use against a limit, start times, and a fuzzer's coverage over time. */
#include "runner/report/html.h"

enum {
    WIDTH = 360,
    HEIGHT = 200,
    LEFT = 46,
    RIGHT = 344,
    TOP = 22,
    BOTTOM = 164,
    MOST_POINTS = 2000,
};

struct chart {
    const cJSON *points; /* [[x, y]...] */
    const char *x_name, *y_name;
    double limit; /* or 0 */
    bool joined;
    double x_step, y_step; /* between ticks */
    double x_end, y_end;
};

/* Anything but a number in a sane range counts as 0. */
static double amount(const cJSON *value)
{
    return value && cJSON_IsNumber(value) && value->valuedouble > 0 && value->valuedouble < 1e15
               ? value->valuedouble
               : 0;
}

static double x_of(const cJSON *point)
{
    return amount(json_first(point));
}

static double y_of(const cJSON *point)
{
    return amount(json_first(point) ? point->child->next : NULL);
}

/* A round step of which at most five reach `most`; *end is the first multiple that does. */
static double step_for(double most, double *end)
{
    int64_t step = 1;

    for (int turn = 0; (double)step * 5 < most; turn++)
        step = turn % 3 == 1 ? step * 5 / 2 : step * 2;
    for (int ticks = 1; (*end = (double)(step * ticks)) < most;)
        ticks++;
    return (double)step;
}

static void choose_scales(struct chart *chart)
{
    double x_most = 0;
    double y_most = chart->limit;

    JSON_EACH (point, chart->points) {
        x_most = x_of(point) > x_most ? x_of(point) : x_most;
        y_most = y_of(point) > y_most ? y_of(point) : y_most;
    }
    chart->x_step = step_for(x_most, &chart->x_end);
    chart->y_step = step_for(y_most * 1.05, &chart->y_end);
}

static double across(const struct chart *chart, double x)
{
    return LEFT + x / chart->x_end * (RIGHT - LEFT);
}

static double down(const struct chart *chart, double y)
{
    return BOTTOM - y / chart->y_end * (BOTTOM - TOP);
}

static const char *tick_label(struct arena *arena, double value)
{
    if (value >= 1e6)
        return arena_format(arena, "%gM", value / 1e6);
    return value >= 1e4 ? arena_format(arena, "%gk", value / 1e3)
                        : arena_format(arena, "%g", value);
}

static void write_axes(const struct markup *html, const struct chart *chart)
{
    for (int tick = 0; tick * chart->y_step <= chart->y_end; tick++) {
        double y = down(chart, tick * chart->y_step);

        markup_write(html,
                     "<path class=\"rule\" d=\"M%d %.1fH%d\"/>"
                     "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                     LEFT, y, RIGHT, LEFT - 6, y + 4,
                     tick_label(html->arena, tick * chart->y_step));
    }
    for (int tick = 0; tick * chart->x_step <= chart->x_end; tick++)
        markup_write(html, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>",
                     across(chart, tick * chart->x_step), BOTTOM + 15,
                     tick_label(html->arena, tick * chart->x_step));
    markup_write(html,
                 "<text x=\"%d\" y=\"11\">%s</text><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s"
                 "</text>",
                 LEFT - 28, chart->y_name, RIGHT, HEIGHT - 4, chart->x_name);
}

static void write_chart(const struct markup *html, struct chart chart)
{
    int count = 0;

    choose_scales(&chart);
    markup_write(html,
                 "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s by %s\">",
                 WIDTH, HEIGHT, chart.y_name, chart.x_name);
    write_axes(html, &chart);
    if (chart.limit > 0)
        markup_write(html,
                     "<path class=\"limit\" d=\"M%d %.1fH%d\"/>"
                     "<text class=\"limit\" x=\"%d\" y=\"%.1f\">limit %.0f</text>",
                     LEFT, down(&chart, chart.limit), RIGHT, LEFT + 4,
                     down(&chart, chart.limit) - 5, chart.limit);

    /* A stroke of no length is a dot. */
    markup_write(html, "<path class=\"%s\" d=\"", chart.joined ? "line" : "points");
    for (const cJSON *point = json_first(chart.points); point && count < MOST_POINTS;
         point = point->next)
        markup_write(html, "%s%.1f %.1fh0", count++ && chart.joined ? "L" : "M",
                     across(&chart, x_of(point)), down(&chart, y_of(point)));
    markup_write(html, "\"/></svg>");
}

static void write_plot(const struct page *page, const cJSON *entry)
{
    const cJSON *series = json_get(entry, "series");
    const cJSON *figure = json_get(entry, "figure");
    struct chart chart = {json_get(series, "points"), json_text(series, "x", ""),
                          json_text(series, "y", "")};

    chart.joined = !same_text(chart.x_name, "launch");
    if (same_text(chart.y_name, json_text(figure, "unit", "")))
        chart.limit = amount(json_get(figure, "limit"));
    markup_write(page->html, "<figure class=\"card %s\"><figcaption>",
                 verdict_names[report_verdict(entry)]);
    html_chip(page, entry);
    markup_write(page->html, "<small>%s</small></figcaption>", json_text(entry, "reason", ""));
    write_chart(page->html, chart);
    markup_write(page->html, "</figure>\n");
}

static void write_figures(const struct page *page, struct entries measured)
{
    markup_write(page->html, "<div class=\"card scroll\"><table><thead><tr><th>Check</th>"
                             "<th class=\"number\">Measured</th><th class=\"number\">Limit</th>"
                             "<th>Unit</th></tr></thead><tbody>\n");
    for (size_t i = 0; i < measured.count; i++) {
        const cJSON *figure = json_get(measured.items[i], "figure");
        double limit = amount(json_get(figure, "limit"));

        markup_write(page->html, "<tr><td>");
        html_chip(page, measured.items[i]);
        markup_write(
            page->html,
            "</td><td class=\"number\">%.0f</td><td class=\"number\">%s</td><td>%s</td></tr>\n",
            amount(json_get(figure, "value")),
            limit > 0 ? arena_format(page->arena, "%.0f", limit) : "none",
            json_text(figure, "unit", ""));
    }
    markup_write(page->html, "</tbody></table></div>\n");
}

void html_write_measurements(const struct page *page)
{
    struct entries plotted = {0};
    struct entries measured = {0};

    JSON_EACH (entry, json_get(page->report, "checks")) {
        const cJSON *first = json_first(json_get(json_get(entry, "series"), "points"));

        if (first && first->next)
            entries_add(page->arena, &plotted, entry);
        if (json_get(entry, "figure"))
            entries_add(page->arena, &measured, entry);
    }
    if (!plotted.count && !measured.count)
        return;
    html_open_section(page, "measurements", "Measurements",
                      "What jobs used, against the plan's limits.");
    markup_write(page->html, "<div class=\"grid\">\n");
    for (size_t i = 0; i < plotted.count; i++)
        write_plot(page, plotted.items[i]);
    markup_write(page->html, "</div>\n");
    if (measured.count)
        write_figures(page, measured);
    markup_write(page->html, "</section>\n");
}

void html_write_coverage(const struct page *page)
{
    if (!report_is_fuzz(page->report))
        return;
    html_open_section(page, "coverage", "Coverage over time",
                      "A curve that still climbs at its end wants a longer run.");
    markup_write(page->html, "<div class=\"grid\">\n");
    JSON_EACH (run, json_get(page->report, "fuzz")) {
        markup_write(page->html,
                     "<figure class=\"card %s\"><figcaption><b>%s</b> under %s<small>%.0f inputs, "
                     "%.0f edges</small></figcaption>",
                     json_first(json_get(run, "findings")) ? "breached" : "",
                     json_text(run, "harness", "?"), json_text(run, "engine", "?"),
                     amount(json_get(run, "execs")), amount(json_get(run, "edges")));
        if (json_text(run, "error", NULL))
            markup_write(page->html, "<p>%s</p>", json_text(run, "error", ""));
        if (json_first(json_get(run, "coverage")))
            write_chart(page->html,
                        (struct chart){json_get(run, "coverage"), "seconds", "edges", 0, true});
        markup_write(page->html, "</figure>\n");
    }
    markup_write(page->html, "</div>\n</section>\n");
}
