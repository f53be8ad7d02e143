// A file of steps, with nothing but <stepbind/step.hpp>.
#include <stepbind/step.hpp>

#include <nlohmann/json.hpp>

namespace {

namespace sb = stepbind;

class Name {
public:
    std::string text;
    explicit Name(std::string given) : text(std::move(given)) {}
};

} // namespace

template <>
struct sb::codec<Name> {
    static constexpr std::string_view format = "name";
    void save(const Name& name, sb::sink& out) const { out.write(name.text); }
};

namespace {

constexpr auto inspect = sb::step<"inspect">(
    [](sb::context& ctx, const sb::file& given, const nlohmann::json& settings,
       const std::optional<sb::gcp_labels>&) {
        auto parts = ctx.parts<sb::tensor<int>>();
        parts.add(ctx.allocate<int>({1}));
        return std::tuple(Name(given.path().filename()),
                          sb::metrics{{"n", settings.at("n").get<double>()}}, std::move(parts));
    },
    sb::in<"given">, sb::param<"settings">([] { return nlohmann::json{{"n", 2}}; }),
    sb::param<"labels">, sb::out<"name">, sb::out<"figures">.via(sb::json()), sb::out<"parts">);

} // namespace

// Only now does the rest of the library come.
#include "../support/checks.hpp"

TEST_CASE_FIXTURE(support::scratch_store, "step.hpp has all that a file of steps needs") {
    write("given.txt", "");
    sb::run(inspect, store);
    CHECK(read("name.name") + read("figures.json") == "given.txt{\"n\":2.0}\n");
}
