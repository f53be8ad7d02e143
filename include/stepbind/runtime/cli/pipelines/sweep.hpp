// `run --sweep`.
#pragma once

#include <stepbind/runtime/cli/pipelines/forecast.hpp>
#include <stepbind/runtime/cli/pipelines/history/text.hpp>
#include <stepbind/runtime/cli/pipelines/sweep_flags.hpp>
#include <stepbind/runtime/engine/publishing/delivery.hpp>
#include <stepbind/runtime/engine/sweep.hpp>

namespace stepbind::detail {

inline void print_forecasts(const combinations& all, const plan_settings& planning,
                            const arguments& given) {
    std::string text;
    document list(document::form::list);
    run_forecast forecast;
    bool is_up_to_date = true;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const std::unique_ptr<resolver> wires = all.resolver_at(i);
        planner plans(*wires, planning);
        forecast = dry_run(wires->pipeline, plans);
        is_up_to_date = is_up_to_date && forecast.up_to_date;
        append(text, {i > 0 ? "\n" : "", all.title_at(i), "\n", forecast.text()});
        list.push(to_document(ref_to(forecast))).add("values", all.values_at(i));
    }
    print(given.has("json") ? to_json(list, 2) + '\n' : text);
    check_forecast(given, forecast.pipeline, is_up_to_date);
}

inline void run_sweep(const pipeline_description& pipeline, const request& asked,
                      const store_backend& values, plan_settings planning,
                      const run_settings& settings, const arguments& given) {
    combinations all(pipeline, asked, read_sweep_flags(pipeline, given), values,
                     given.has("rehash"));
    planning.selection = selection_for_sweep(pipeline);
    if (planning.dry) return print_forecasts(all, planning, given);
    sweep_run runs(all, planning, settings);
    const auto print_table = [&] {
        document records(document::form::list);
        for (const past_run& run : runs.runs) records.push(run_as_json(run));
        if (!given.has("deliver"))
            return print(given.has("json") ? to_json(records, 2) + '\n' : sweep_as_text(runs.runs),
                         true);
        const directory_backend target(given.value("deliver"));
        deliver_record(*target.begin(false), records);
    };
    try {
        runs.run();
    } catch (const error&) {
        if (!runs.runs.empty()) print_table();
        throw;
    }
    print_table();
    if (!asked.quiet && !given.has("deliver"))
        report({"nothing is published; `runs restore ID` publishes the outputs of one run\n"});
}

} // namespace stepbind::detail
