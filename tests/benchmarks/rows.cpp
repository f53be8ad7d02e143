// Saves or loads a table of rows in one format, through stepbind or a C++ peer.
// Usage: rows save|load FORMAT FOLDER COUNT
#include "stopwatch.hpp"

#include <stepbind/arrow.hpp>
#include <stepbind/runtime/store/stored_file.hpp>
#include <stepbind/simdjson.hpp>
#include <stepbind/stepbind.hpp>

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <fstream>

namespace sb = stepbind;

struct Row {
    std::int64_t id = 0;
    double value = 0;
    std::string name;

    void serialize(auto& archive) { archive(id, value, name); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, id, value, name)

// Its to_json is for the peer alone.
template <>
struct sb::codec<Row> : sb::json {};

namespace {

using Rows = std::vector<Row>;
using Table = std::shared_ptr<arrow::Table>;

void run(const auto& step, const std::string& folder) {
    const std::array words{"rows", "run", "--no-sync", "--store", folder.c_str(), "s"};
    if (sb::run_cli(static_cast<int>(words.size()), words.data(), step) != 0) std::exit(1);
}

void print_answer(const Rows& rows) {
    answered_at = std::chrono::steady_clock::now();
    std::printf("%zu %s\n", rows.size(), rows.back().name.c_str());
}

void save(const Rows& rows, const std::string& format, const std::string& folder) {
    const auto step = sb::step<"s">([&] { return std::tie(rows); }, sb::out<"rows">);
    if (format == "mapped") {
        run(step.with(sb::arrow_ipc()), folder + "/source");
        const auto table = sb::load<Table>(sb::directory_store(folder + "/source"), "rows");
        return report_time([&] {
            run(sb::step<"s">([&]() -> const Table& { return table; }, sb::out<"rows">), folder);
        });
    }
    report_time([&] {
        if (format == "json") return run(step, folder);
        if (format == "csv") return run(step.with(sb::csv()), folder);
        if (format == "arrow") return run(step.with(sb::arrow_ipc()), folder);
        std::ofstream file(folder + "/rows." + format, std::ios::binary);
        if (format == "dom")
            file << nlohmann::json(rows).dump();
        else
            cereal::BinaryOutputArchive{file}(rows);
    });
}

Rows parse_with_simdjson(const std::string& path) {
    const simdjson::padded_string text = simdjson::padded_string::load(path);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document list = parser.iterate(text);
    Rows rows;
    for (simdjson::ondemand::object row : list)
        rows.push_back({row["id"].get_int64(), row["value"].get_double(),
                        std::string(row["name"].get_string().value())});
    return rows;
}

void filter(const std::string& folder) {
    const auto keep_odd = [](sb::context& ctx, const sb::rows<Row>& rows) {
        sb::rows<Row> kept = ctx.rows<Row>();
        for (const Row& row : rows)
            if (row.id % 2 != 0) kept.push_back(row);
        return kept;
    };
    run(sb::step<"s">(keep_odd, sb::in<"large">, sb::out<"odd">.via(sb::csv())), folder);
}

void load(const std::string& format, const std::string& folder) {
    const auto print_table = [](const Table& table) {
        std::printf(
            "%zu %s\n", static_cast<std::size_t>(table->num_rows()),
            table->column(2)->GetScalar(table->num_rows() - 1).ValueOrDie()->ToString().c_str());
    };
    report_time([&] {
        if (format == "mapped") return run(sb::step<"s">(print_table, sb::in<"rows">), folder);
        if (format == "filter") return filter(folder);
        if (format == "fast")
            return run(sb::step<"s">(print_answer, sb::in<"rows">).with(sb::fast_json()), folder);
        if (format == "simdjson") return print_answer(parse_with_simdjson(folder + "/rows.json"));
        if (format != "dom" && format != "cereal")
            return run(sb::step<"s">(print_answer, sb::in<"rows">).with(sb::arrow_ipc()), folder);
        std::ifstream file(folder + "/rows." + format, std::ios::binary);
        Rows rows;
        if (format == "dom")
            rows = nlohmann::json::parse(file).get<Rows>();
        else
            cereal::BinaryInputArchive{file}(rows);
        print_answer(rows);
    });
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 5) return 2;
    Rows rows(std::string_view(argv[1]) == "save" ? std::stoul(argv[4]) : 0);
    for (std::int64_t i = 0; Row & row : rows) {
        row = {i, static_cast<double>(i) / 7, "name-" + std::to_string(i)};
        ++i;
    }
    if (rows.empty())
        load(argv[2], argv[3]);
    else
        save(rows, argv[2], argv[3]);
} catch (const std::exception& cause) {
    std::fprintf(stderr, "%s\n", cause.what());
    return 1;
}
