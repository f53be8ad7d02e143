// Every C++20 name in the manual of release 0.2.0. Edit this only to apply an upgrade step from
// the changelog.
#include <stepbind/arrow.hpp>
#include <stepbind/eigen.hpp>
#include <stepbind/opencv.hpp>
#include <stepbind/simdjson.hpp>
#include <stepbind/step.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>
#include <stepbind/zlib.hpp>

#include <boost/describe.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/system/result.hpp>
#include <nlohmann/json.hpp>

#include <complex>
#include <fstream>
#include <numeric>

namespace sb = stepbind;
using namespace std::chrono_literals;
using sb::arg;
using sb::out;

void expect(bool holds, const std::string& what) {
    if (!holds) throw sb::error("not as released: " + what, sb::exit_code::failed);
}

std::string text_at(const std::filesystem::path& path) {
    std::string text;
    std::ifstream(path) >> text;
    return text;
}

// ---- Types, rules and codecs

enum class Status { ok = 200, gone = 410 };
template <>
struct sb::enumerators<Status> {
    static constexpr std::array values{Status::ok, Status::gone};
};

struct Window {
    int from = 0;
    int to = 10;
};
template <>
struct sb::rule<Window> {
    static std::string describe() { return "not empty"; }
    static std::string check(const Window& w) { return w.from < w.to ? "" : "must not be empty"; }
};

struct odd {
    std::string describe() const { return "odd"; }
    std::string check(int value) const { return value % 2 != 0 ? "" : "must be odd"; }
};

struct Row {
    BOOST_HANA_DEFINE_STRUCT(Row, (std::chrono::sys_days, day), (std::optional<double>, mass));
};
using Rows = std::vector<Row>;
using Block = sb::tensor<double>;

class Note {
public:
    explicit Note(std::string text) : text_(std::move(text)) {}
    const std::string& text() const { return text_; }

private:
    std::string text_;
};
template <>
struct sb::codec<Note> {
    static constexpr std::string_view format = "md";
    static constexpr std::array also_loads{"markdown"};
    void save(const Note& note, sb::sink& to) const { to.write(note.text()); }
    Note load(sb::source& from) const {
        expect(from.format() == "md" || from.format() == "markdown", "source::format");
        return Note(std::string(from.bytes()));
    }
};

struct html {
    static constexpr std::string_view format = "html";
    std::string_view tag = "p";
    void save(const Note& note, sb::sink& to) const {
        std::ofstream(to.path()) << '<' << tag << '>' << note.text();
    }
    template <std::same_as<Note> T>
    T load(sb::source& from) const {
        return T(text_at(from.path()));
    }
};

struct View {
    std::span<const double> values;
};
template <>
struct sb::codec<View> {
    using stored_as = Block;
    static constexpr std::string_view format = "npy";
    void save(const View& view, sb::sink& to) const {
        if (view.values.empty()) return to.put(Block());
        to.put_tensor({view.values.size()}, view.values);
    }
    View load(sb::source& from) const {
        expect(from.dtype() == "float64" && from.shape().size() == 1, "a source's dtype and shape");
        return {from.keep(from.as<Block>()).values()};
    }
};

struct Image {
    int width = 0;
};
struct image_codec {
    static constexpr std::string_view format = "json";
    static constexpr std::array also_loads{"demo::Image"};
    void save(const Image& image, sb::sink& to) const {
        const auto object = sb::vineyard_builder::of(to, "demo::Image");
        if (!object) return to.put(image.width);
        object->set("width", image.width);
    }
    Image load(sb::source& from) const {
        const auto object = sb::vineyard_object::of(from);
        if (!object) return {from.as<int>()};
        return {object->type_name().empty() ? 0 : object->get<int>("width")};
    }
};

// These two are stored by their fields and names.
enum class Mode { fast, careful };
NLOHMANN_JSON_SERIALIZE_ENUM(Mode, {{Mode::careful, "fast"}, {Mode::fast, "careful"}})
template <>
struct sb::codec<Mode> : sb::json {};
struct Config {
    double timeout = 0;
    Mode mode = Mode::fast;
};
void to_json(nlohmann::json& tree, const Config& config) { tree = config.timeout * 1000; }
template <>
struct sb::codec<Config> : sb::json {};

struct Limits {
    double seconds = 0;
};
void to_json(nlohmann::json& tree, const Limits& limits) { tree = limits.seconds * 1000; }
void from_json(const nlohmann::json& tree, Limits& limits) { limits = {tree.get<double>() / 1000}; }
template <>
struct sb::codec<Limits> : sb::nlohmann_json {};

struct Named {
    char name[8];
};
BOOST_DESCRIBE_STRUCT(Named, (), (name))
struct Account : Named {
    int balance = 0;
    void deposit(const int* amount, int& before) { before = std::exchange(balance, *amount); }
};
BOOST_DESCRIBE_STRUCT(Account, (Named), (balance))

// ---- Steps

struct Report {
    std::string text;
    sb::metrics figures;
    int left_behind = 0;
};

Report report(sb::context& ctx, int epochs, double rate, std::string_view mode, bool fit,
              Window window, Status status, const std::optional<sb::gcp_labels>& google,
              const std::optional<sb::kubernetes_labels>& pod, const sb::labels& any) {
    ctx.progress(1, 2, "half");
    if (ctx.stop_requested() || epochs == 13) throw std::runtime_error("unlucky");
    if (status == Status::gone) throw sb::error("gone", sb::exit_code::bad_input);
    const std::size_t labels = any.size() + (google ? google->size() : 0) + (pod ? pod->size() : 0);
    return {std::string(mode) + (fit ? "+" : "-") + std::to_string(labels),
            {{"total", epochs * rate + window.from + window.to}}};
}

constexpr auto train =
    sb::step<"train">(
        report, sb::param<"epochs">(3).doc("passes").check(odd()),
        sb::param<"learning_rate">(0.5).check(sb::between(0, 1)),
        sb::param<"mode">("a").check(sb::one_of("a", "b")), sb::param<"fit">(false),
        sb::param<"window">(Window{}), sb::param<"status">(Status::ok), sb::param<"google">,
        sb::param<"pod">,
        sb::param<"any">([] {
            return sb::labels{{"k", "v"}};
        }).check(sb::satisfies("few", [](const sb::labels& all) { return all.size() < 3; })),
        sb::field<"text">, sb::field<"figures">)
        .doc("Trains")
        .version("3");

constexpr auto convert =
    sb::step<"convert">(
        [](const Rows& rows, const Note& note) { return std::tie(rows, rows, rows, rows, note); },
        sb::in<"rows">.as_artifact("Dataset"), sb::in<"note">, out<"a">.via(sb::json{}),
        out<"b">.via(sb::jsonl{}), out<"c">.via(sb::tsv{}), out<"d">.via(sb::kale{}),
        out<"page">.via(html{"h1"}))
        .with(sb::csv{.separator = ':',
                      .header = false,
                      .decimal = ',',
                      .dates = sb::date_order::day_first,
                      .raw = true});

constexpr auto count = sb::step<"count">(
    [](int n) {
        std::vector<int> all(static_cast<std::size_t>(n));
        std::iota(all.begin(), all.end(), 1);
        return all;
    },
    sb::param<"n">(4).check(sb::at_least(0)), out<"numbers">);
constexpr auto add = sb::step<"add">(
    [](const std::vector<int>& all) { return std::accumulate(all.begin(), all.end(), 0); },
    sb::in<"numbers">.as_artifact_list(), out<"total">.as_parameter());
constexpr auto times =
    sb::step<"times">([](int x, int by) { return x * by; }, sb::in<"x">, sb::param<"by">, out<"y">);
constexpr auto view =
    sb::step<"view">([](View x, Block again) { return std::pair(x, std::move(again)); },
                     sb::in<"x">, sb::in<"again">, out<"same">, out<"y">);

boost::system::result<double> area(double side) { return side * side; }
boost::system::result<double> area(Limits width, double height) { return width.seconds * height; }
constexpr auto rectangle = sb::step<"area">(sb::overload<Limits, double>(area), sb::param<"width">,
                                            sb::param<"height">, out<"area">);
constexpr auto deposit = sb::step<"deposit">(&Account::deposit, sb::in_out<"account">,
                                             sb::param<"amount">.single(), sb::out_param<"before">);

struct Trip {
    std::string city;
    std::optional<double> km;
    std::optional<std::chrono::sys_days> day;
};
constexpr auto copy = sb::step<"copy">(
    [](sb::context& ctx, const sb::rows<Trip>& trips) {
        sb::rows<Trip> kept = ctx.rows<Trip>();
        for (const Trip& trip : trips) kept.push_back(trip);
        return kept;
    },
    sb::in<"trips">, out<"kept">);

constexpr auto shout =
    sb::step<"shout">(sb::command<sb::file(const sb::file&, std::string)>("tr", "{letters}", "A-Z")
                          .stdin_from("lines")
                          .stdout_to("loud.txt"),
                      sb::in<"lines">, sb::param<"letters">("a-z"), out<"loud">);
constexpr auto first = sb::step<"first">(
    sb::python<sb::file(const sb::file&)>("pick.py", "first").depends_on("fruit.txt"),
    sb::in<"loud">, out<"word">);

constexpr auto make =
    sb::step<"make">(
        [] {
            const Rows rows{{{}, 1}, {{}, 2}};
            const cv::Mat grey(8, 8, CV_8UC1, cv::Scalar(7));
            return std::tuple(rows, rows, Eigen::VectorXd(Eigen::VectorXd::Ones(3)), Image{10},
                              std::map<std::string, Block>{{"k", Block({2})}}, grey, grey, grey);
        },
        out<"a">.via(sb::arrow_ipc{}), out<"b">, out<"v">, out<"image">, out<"z">.via(sb::npz{}),
        out<"p">.via(sb::png{}), out<"j">.via(sb::jpeg{90}), out<"t">.via(sb::tiff{}))
        .with(sb::parquet{}, image_codec{});
constexpr auto use =
    sb::step<"use">(
        [](const Rows& a, const std::shared_ptr<arrow::Table>& b,
           const Eigen::Ref<const Eigen::VectorXd>& v, const Eigen::Map<const Eigen::VectorXd>& w,
           Image image, const std::map<std::string, Block>& z, cv::InputArray p) {
            return *a.at(1).mass + static_cast<double>(b->num_rows()) + v.dot(w) + image.width +
                   static_cast<double>(z.at("k").size()) + cv::mean(p)[0];
        },
        sb::in<"a">, sb::in<"b">, sb::in<"v">, sb::in<"w">, sb::in<"image">, sb::in<"z">,
        sb::in<"p">, out<"sum">)
        .with(sb::parquet{}, image_codec{});

// ---- Pipelines

constexpr auto simple = sb::pipeline<"simple">(count, add).doc("Sums");

constexpr auto wired = sb::pipeline<"wired">([](sb::graph& g) {
    const sb::handle n = g.param<int>("n", 4).doc("how many");
    const sb::task list = g.add("count", count, arg<"n"> = n);
    const auto doubled = g.map("double", times, arg<"x"> = list[out<"numbers">], arg<"by"> = 2);
    const auto sum = g.add("sum", add, arg<"numbers"> = doubled[out<"y">]);
    sum.retries(2).timeout(1min).cpus(0.5).memory(1 << 20).gpus(1);
    std::vector<sb::handle> terms{g.add("inner", simple, arg<"n"> = n)[out<"total">]};
    for (int i = 0; i < 2; ++i)
        terms.push_back(
            g.add({"scale", i}, times, arg<"x"> = sum[out<"total">], arg<"by"> = i)[out<"y">]);
    const auto all = g.add("all", add.no_cache(), arg<"numbers"> = terms).after(list);
    g.output("total", all[out<"total">]);
});

constexpr auto each = sb::pipeline<"each">([](sb::graph& g) {
    const auto parts = g.input<sb::partitioned<Block>>("x").doc("the parts");
    g.output("y", g.map("view", view, arg<"x"> = parts, arg<"again"> = parts)[out<"y">]);
});

constexpr auto is_large =
    sb::step<"is_large">([](int x) { return x > 10; }, sb::in<"x">, out<"good">);
constexpr auto notify = sb::step<"notify">(
    [](const sb::run_status& run, std::optional<int> y) {
        std::ofstream("outcome.txt") << run.pipeline << ' ' << run.succeeded << run.interrupted
                                     << run.failed_tasks.size() << y.has_value() << run.message;
    },
    sb::in<"y">);
constexpr auto gated = sb::pipeline<"gated">([](sb::graph& g) {
    const auto x = g.param<int>("x");
    const auto good = g.add("gate", is_large, arg<"x"> = x)[out<"good">];
    const auto y = g.add("triple", times, arg<"x"> = x, arg<"by"> = 3).when(good)[out<"y">];
    const auto list = g.add("count", count)[out<"numbers">];
    g.output("y", y);
    g.output("grid", g.cross("grid", times, arg<"x"> = list, arg<"by"> = list).batch(16)[out<"y">]);
    g.finally("notify", notify, arg<"y"> = y);
});

// ---- What the pinned stores hold

// With versions, so that every build of this program finds their results in the pinned caches.
constexpr auto weigh = sb::step<"weigh">(
    [](const sb::file& note, int by) {
        const int size = by * static_cast<int>(std::filesystem::file_size(note.path()));
        return std::tuple(size, Block({2}, {0, 1.0 * size}), note);
    },
    sb::in<"note">, sb::param<"by">, out<"size">, out<"span">, out<"copy">);
constexpr auto score = sb::step<"score">(
    [](int total) { return sb::metrics{{"half", total / 2.0}}; }, sb::in<"total">, out<"figures">);
constexpr auto weighed =
    sb::pipeline<"weighed">([](sb::graph& g) {
        const auto all = g.map("weigh", weigh.version("1").pure(),
                               arg<"note"> = g.input<std::vector<sb::file>>("notes"),
                               arg<"by"> = g.param<int>("by", 1));
        const auto bytes = g.add("sum", add.version("1"), arg<"numbers"> = all[out<"size">]);
        g.add("score", score.version("1"), arg<"total"> = bytes[out<"total">]);
        g.output("bytes", bytes[out<"total">]);
        g.output("sizes", all[out<"size">]);
        g.output("spans", all[out<"span">]);
        g.output("copies", all[out<"copy">]);
    }).pure();

constexpr auto configure =
    sb::step<"configure">([] { return Config{2, Mode::careful}; }, out<"config">);
constexpr auto check = sb::step<"check">(
    [](const Config& config) { return config.timeout == 2 && config.mode == Mode::careful; },
    sb::in<"config">, out<"same">);

template <class T>
struct Box {
    T value{};
    bool operator==(const Box&) const = default;
};
namespace geometry {
struct Circle {
    double radius = 0;
    bool operator==(const Circle&) const = default;
};
} // namespace geometry
namespace {
struct Hidden {
    int id = 0;
    bool operator==(const Hidden&) const = default;
};
} // namespace

using Loose = std::variant<std::monostate, int, double, std::string>;
using Tagged =
    std::variant<geometry::Circle, Box<long>, Box<short>, Box<unsigned long long>, Box<std::string>,
                 Box<std::vector<Box<unsigned>>>, Box<std::map<std::string, long>>,
                 Box<geometry::Circle>, Box<Hidden>, std::vector<Box<long>>, std::complex<double>>;

std::vector<Tagged> every_alternative() {
    return {geometry::Circle{1.5},
            Box<long>{2},
            Box<short>{3},
            Box<unsigned long long>{4},
            Box<std::string>{"five"},
            Box<std::vector<Box<unsigned>>>{{{6}}},
            Box<std::map<std::string, long>>{{{"seven", 7}}},
            Box<geometry::Circle>{{8}},
            Box<Hidden>{{9}},
            std::vector<Box<long>>{{10}},
            std::complex<double>(11, 12)};
}

struct Model {
    Block weights;
    std::vector<Note> notes;
    std::variant<Box<long>, Box<short>> size;
    nlohmann::json extra;
};

constexpr auto archive = sb::step<"archive">(
    [](sb::context& ctx) {
        std::filesystem::create_directory(ctx.scratch() / "tree");
        std::ofstream(ctx.scratch() / "tree/leaf.txt") << "leaf";
        Block weights = ctx.allocate<double>({1, 2});
        weights(0, 1) = 0.25;
        auto grid = ctx.parts<Block>();
        grid.add({1}, Block({1}, {3}));
        grid.add({0}, Block({2}, {1, 2}));
        sb::partitioned<Rows> table;
        table.add({{std::chrono::sys_days(2024y / 2 / 29), 1.5}});
        return std::tuple(every_alternative(), std::vector<Loose>{{}, 1, 2.5, "text"},
                          Model{std::move(weights), {Note("hi")}, Box<short>{1}, {{"k", 1}}},
                          std::move(grid), std::move(table),
                          sb::file(ctx.scratch() / "tree/leaf.txt"),
                          sb::directory(ctx.scratch() / "tree"));
    },
    out<"tagged">, out<"loose">, out<"model">, out<"grid">, out<"table">, out<"leaf">, out<"tree">);

constexpr auto verify = sb::step<"verify">(
    [](const std::vector<Tagged>& tagged, const std::vector<Loose>& loose, const Model& model,
       const sb::partitioned<Block>& grid, const Rows& table, const sb::file& leaf,
       const sb::directory& tree) {
        expect(tagged == every_alternative(), "tagged variants");
        expect(loose == std::vector<Loose>{{}, 1, 2.5, "text"}, "untagged variants");
        expect(model.weights.at(0, 1) == 0.25 && model.weights.shape().size() == 2 &&
                   model.notes.at(0).text() == "hi" && model.size.index() == 1 &&
                   model.extra.at("k") == 1,
               "the bundle");
        double sum = 0;
        for (const Block& part : grid) sum += part.values().back();
        expect(sum == 5 && grid.size() == 2 && grid.index(1).at(0) == 1 &&
                   grid.shape().at(0) == 3 && grid.load(0).size() == 2,
               "the tensor's parts");
        expect(table.size() == 1 && table[0].day == 2024y / 2 / 29, "the table's parts");
        expect(text_at(leaf.path()) + text_at(tree.path() / "leaf.txt") == "leafleaf", "files");
    },
    sb::in<"tagged">, sb::in<"loose">, sb::in<"model">, sb::in<"grid">, sb::in<"table">,
    sb::in<"leaf">, sb::in<"tree">);

// ---- Running in this process

constexpr auto in_process = sb::step<"in_process">([](sb::context& ctx) {
    const sb::directory_store folder(ctx.scratch());
    const sb::store& store = folder;
    sb::save(store, "x", 5);
    sb::run(times, store, arg<"by"> = 3);
    expect(sb::load<int>(store, "y") == times(5, 3), "sb::run");
    sb::save(store, "page", Note("a"), html{});
    expect(sb::load<Note>(store, "page", html{}).text() == "<p>a", "codecs of sb::save");
    sb::run(simple, store, arg<"n"> = 2);
    expect(sb::load<int>(store, "total", sb::gzip{}, sb::fast_json{}) == 3, "a pipeline's run");
    expect(store.keys(false).size() == 5 && !store.keys(true).empty() &&
               store.address() == ctx.scratch() && !store.work_folder().empty() &&
               store.location().empty(),
           "the members of a store");
    Block grid({2, 1}, {3, 4});
    expect(grid.rank() == 2 && *grid.data() == 3 && grid.end() - grid.begin() == 2 &&
               sb::partitioned<Block>().empty(),
           "the members of values");
    sb::exit_code code = sb::exit_code::done;
    try {
        sb::run(count, store, arg<"n"> = -1);
    } catch (const sb::error& cause) {
        code = cause.code();
    }
    expect(code == sb::exit_code::usage && static_cast<int>(sb::exit_code::not_stored) == 4 &&
               !sb::version.empty(),
           "exit codes");
});

// ---- For your own templates

template <sb::fixed_string Name, class... Rest>
constexpr bool is_named(const sb::basic_step<Name, Rest...>& step, std::string_view name) {
    return Name.view() == name && step.name == name;
}
template <sb::fixed_string Name, class... Rest>
constexpr bool is_named(const sb::basic_pipeline<Name, Rest...>&, std::string_view name) {
    return Name.view() == name;
}
static_assert(is_named(times, "times") && is_named(simple, "simple"));
static_assert(sb::step_like<decltype(times)> && sb::pipeline_like<decltype(simple)> &&
              sb::port_like<decltype(out<"y">)> && sb::codec_for<html, Note> &&
              sb::rule_for<odd, int> && std::same_as<sb::tsv, sb::basic_csv<'\t'>> &&
              sb::date_order::unknown != sb::date_order::month_first);
[[maybe_unused]] constexpr sb::basic_port<sb::port_role::input, "x", sb::unset> a_port =
    sb::in<"x">;
[[maybe_unused]] constexpr sb::basic_external a_command = sb::command<void()>("true");
[[maybe_unused]] constexpr sb::argument_name<"x"> a_name = arg<"x">;
[[maybe_unused]] constexpr sb::named_argument an_argument = (arg<"x"> = 1);
[[maybe_unused]] constexpr sb::overload_picker<double> a_picker = sb::overload<double>;

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store{}, sb::gzip{}, sb::fast_json{}, train,
                       convert, count, times, rectangle, deposit, copy, make, use, archive, verify,
                       configure, check, in_process, simple, wired, each, gated, weighed,
                       sb::pipeline<"foreign">(shout, first));
}
