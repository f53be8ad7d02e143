"""Each mistake that the compiler refuses, as (sentence, code). «wrong|right» marks the mistake,
and what its twin has instead."""

PRELUDE = """
#include <stepbind/stepbind.hpp>
#include <boost/describe.hpp>
#include <nlohmann/json.hpp>
namespace sb = stepbind;
using sb::arg, sb::field, sb::in, sb::in_out, sb::out, sb::out_param, sb::param;
struct Fit { double loss; int epochs; };
struct Bits { unsigned low : 4; int id; };
struct Borrowed { const int& count; };
struct Counter { int n; void bump() { ++n; } int get() const { return n; } };
class Sized { public: explicit Sized(int) {} };
class Written { int n_ = 0; friend void to_json(nlohmann::json& j, const Written& w) { j = w.n_; } };
class Read { int n_ = 0; friend void from_json(const nlohmann::json& j, Read& r) { r.n_ = j; } };
struct Unconverted { int n; };
template <> struct sb::codec<Unconverted> : sb::nlohmann_json {};
class Maybe { public: using value_type = void; bool has_value() const { return true; } int error() const { return 1; } private: int n_ = 0; };
struct Login { int user; int password; };
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Login, user)
struct Refit : Fit { int round; };
class Handle { int* raw_ = nullptr; };
struct Inner { Handle handle; };
struct Outer { std::vector<Inner> inner; };
struct handle_codec {
    static constexpr std::string_view format = "bin";
    void save(const Handle&, sb::sink&) const {}
    Handle load(sb::source&) const { return {}; }
};
struct fit_codec {
    static constexpr std::string_view format = "fit";
    void save(const Fit&, sb::sink&) const {}
    Fit load(sb::source&) const { return {}; }
};
struct Sealed : Handle {};
template <> struct sb::codec<Sealed> {
    static constexpr std::string_view format = "bin";
    void save(const Sealed&, sb::sink&) const {}
    Sealed load(sb::source&) { return {}; }
};
inline int two(int a, int b) { return a + b; }
inline std::tuple<int, int> pair() { return {}; }
inline int one() { return 1; }
inline void nothing() {}
inline Fit fit() { return {}; }
inline Outer outer() { return {}; }
inline void take(Handle) {}
"""

GRAPH = """
constexpr auto make = sb::step<"make">(fit, out<"fit">);
constexpr auto use = sb::step<"use">([](Fit, std::uint8_t) { return 1; }, in<"fit">, param<"n">(1), out<"score">);
constexpr auto yes = sb::step<"yes">([] { return true; }, out<"good">);
constexpr auto add = sb::step<"add">(two, in<"a">, in<"b">, out<"sum">);
"""

NAME_RULE = "use up to 63 letters, digits, _ and -, starting with a letter"
ADD_CODEC = "specialise sb::codec for it, or add one with .via or .with"
DESCRIBE_CLASS = "give it a to_json and a from_json, list its members with BOOST_DESCRIBE_CLASS, or specialise sb::codec for it"
HIDDEN_FIELDS = "it has a bit-field, a reference, a union or too many fields, so give it a to_json and a from_json, or specialise sb::codec for it"
LOST = "whose changes would be lost; use sb::out_param or sb::in_out, or make the parameter const"


def step(sentence, arguments, then=""):
    code = f'constexpr auto s = sb::step<"s">({arguments}){then};\n'
    return f"step `s`: {sentence}", code + "int go() { return sb::run_cli(0, nullptr, s); }"


def wired(sentence, body):
    code = f'constexpr auto p = sb::pipeline<"p">([](sb::graph& g) {{ {body} }}).doc("");\n'
    return (
        f"pipeline `p`: {sentence}",
        GRAPH + code + "int go() { return sb::run_cli(0, nullptr, p); }",
    )


def by_name(sentence, steps):
    return f"pipeline `p`: {sentence}", GRAPH + f'constexpr auto p = sb::pipeline<"p">({steps});'


MADE = 'auto made = g.add("a", make); '
FED = 'arg<"fit"> = made[out<"fit">]'

ARRAY = "which may be the start of an array; add .single() if it is one value, or call the function from a lambda that has a std::span or a std::vector"


def unchosen(name, by="fields"):
    return f"holds {name}, whose own to_json or from_json would be ignored; write template <> struct sb::codec<{name}> : sb::nlohmann_json {{}}; to use them, or : sb::json {{}}; for its {by}"


def before(declarations, case):
    return case[0], declarations + case[1]


CASES = [
    step(
        f"output `out` binds to a pointer to double, {ARRAY}",
        '[](double, double[3]) {}, in<"x">, out_param<"out">«|.single()»',
    ),
    step(
        f"input `values` binds to a pointer to double, {ARRAY}",
        '[](const double*, int) {}, in<"values">«|.single()», param<"k">',
    ),
    step(
        f"input `m` binds to a pointer to array<float, 3>, {ARRAY}",
        '[](float[][3]) {}, in_out<"m">«|.single()»',
    ),
    step(
        f"input `fits` binds to a pointer to Fit, {ARRAY}",
        '[](const Fit*, int) {}, in<"fits">, param<"«count|percent»">',
    ),
    step(
        f"input `path` binds to a pointer to Fit, {ARRAY}",
        '[](const Fit*, int) {}, in<"path">, param<"«npts|noise»">',
    ),
    step(
        f"input `from` binds to a pointer to Fit, {ARRAY}",
        '[](const Fit*, const Fit*) {}, in<"from">, in<"«end|other»">',
    ),
    step(
        "input `x` binds to no pointer, so it has no use for .single()",
        '[](double) {}, in<"x">«.single()|»',
    ),
    step(
        "parameter `x` has no use for .drop_unknown(), which is for sb::in_out; remove it",
        '[](Fit) {}, param<"x">«.drop_unknown()|»',
    ),
    step(
        f"output `y` {unchosen('Login')}", '[] { return «Login|Fit»(); }, out<"y">.via(sb::json())'
    ),
    before(
        "struct Ms { double s; }; «void from_json(const nlohmann::json&, Ms&);|»",
        step(f"parameter `x` {unchosen('Ms')}", '[](std::vector<Ms>) {}, param<"x">'),
    ),
    before(
        'enum class Mode { a }; «NLOHMANN_JSON_SERIALIZE_ENUM(Mode, {{Mode::a, "A"}})|»',
        step(f"input `x` {unchosen('Mode', 'names')}", '[](std::map<Mode, int>) {}, in<"x">'),
    ),
    (
        f"the value {unchosen('Login')}",
        'void f(const sb::store& s) { sb::save(s, "x", «Login|Fit»()); }',
    ),
    (
        f"the value {unchosen('Handed')}",
        "struct Handed { int n; }; «void to_json(nlohmann::json&, const Handed&);|» "
        "void f(sb::sink& to) { to.put(Handed()); }",
    ),
    before(
        'constexpr auto free = sb::step<"free">([](const nlohmann::json&) {}, param<"x">);',
        wired(
            f"task `a`: parameter `x` {unchosen('Login')}",
            'g.add("a", free, arg<"x"> = «Login|Fit»());',
        ),
    ),
    wired("task `a`: .by_position is for g.map; remove it", 'g.add("a", make)«.by_position()|»;'),
    wired(
        "task `a`: .allow_failures is for g.map and g.cross; remove it",
        'g.add("a", make)«.allow_failures(1)|»;',
    ),
    before(
        'constexpr auto all = sb::step<"all">([](const std::vector<«int|std::optional<int>»>&) {}, in<"xs">);',
        wired(
            "task `b`: input `xs` takes an output of `a`, whose failed elements leave gaps; make it a std::vector<std::optional<int>>",
            'auto a = g.map("a", add, arg<"a"> = {1, 2}, arg<"b"> = 1); g.add("b", all, arg<"xs"> = a[out<"sum">]); a.allow_failures(1);',
        ),
    ),
    before(
        'constexpr auto each = sb::step<"each">([](«int|std::optional<int>») {}, in<"x">);',
        wired(
            "task `b`: input `x` takes an output of `a`, whose failed elements leave gaps; make it a std::optional<int>",
            'g.map("b", each, arg<"x"> = g.cross("a", add, arg<"a"> = {1, 2}, arg<"b"> = 1).allow_failures(1)[out<"sum">]);',
        ),
    ),
    before(
        'constexpr auto part = sb::step<"part">([](sb::tensor<int> x) { return x; }, in<"x">, out<"y">); '
        'constexpr auto whole = sb::step<"whole">([](std::optional<sb::tensor<int>>) {}, in<"x">);',
        wired(
            "task `b`: input `x` takes an output of `a`, whose failed elements leave gaps; make it a std::vector<std::optional<tensor<int>>>",
            'g.add("b", whole, arg<"x"> = g.map("a", part, arg<"x"> = g.input<sb::partitioned<sb::tensor<int>>>("x"))«.allow_failures(1)|»[out<"y">]);',
        ),
    ),
    (
        f"the checkpoint has no codec to save Handle; {DESCRIBE_CLASS}",
        "void go(sb::context& ctx) { ctx.checkpoint(Handle()«|, handle_codec()»); }",
    ),
    (
        "the checkpoint has no codec to load Written; give it a from_json",
        "void go(sb::context& ctx) { ctx.checkpoint(«Written|Fit»()); }",
    ),
    (
        "the checkpoint has no codec to save Read; give it a to_json",
        "void go(sb::context& ctx) { ctx.restore<«Read|Fit»>(); }",
    ),
    (
        "the checkpoint holds an sb::secret, which is never stored; leave it out",
        "void go(sb::context& ctx) { ctx.checkpoint(«sb::secret|std::string»()); }",
    ),
    by_name(
        "task `s`: input `wieght` is made by no step, and looks like the output `weight`; give both that name, or if they differ, wire the steps by handles",
        'sb::step<"w">(one, out<"weight">), sb::step<"s">([](std::optional<int>) {}, in<"«wieght|weight»">)',
    ),
    by_name(
        "task `s`: parameter `X_min` is made by no step, and looks like the output `x_min`",
        'sb::step<"w">(one, out<"x_min">), sb::step<"s">([](int) {}, param<"«X|y»_min">(0))',
    ),
    step(
        "input `x` has a codec for Sealed with no const load that returns exactly that type",
        '«[](Sealed) {}, in|[] { return Sealed(); }, out»<"x">',
    ),
    step(
        f"input `h` has no codec to load unique_ptr<Handle>; {ADD_CODEC}",
        '[](std::unique_ptr<Handle>) {}, in<"h">',
        "«|.with(handle_codec())»",
    ),
    step(
        "parameter 2 of 2 has no port; add an sb::in or sb::param for it",
        'two, in<"a">, «|in<"b">,» out<"c">',
        '.with(sb::csv()).doc("")',
    ),
    step(
        "input `c` has no parameter to bind to; the function takes 2",
        'two, in<"a">, in<"b">, «in<"c">,|» out<"d">',
    ),
    step(
        "element 2 of 2 in the result has no output and would be lost; add an sb::out",
        'pair, out<"a">«|, out<"b">»',
    ),
    step(
        "output `c` has no value; the function returns a tuple of 2",
        'pair, out<"a">, out<"b">«, out<"c">|»',
    ),
    step(
        "output `b` has no value; the function returns a single value, so return a std::tuple or use sb::field",
        'one, out<"a">«, out<"b">|»',
    ),
    step("output `a` has no value; the function returns void", 'nothing«, out<"a">|»'),
    step(
        "the result has no output and would be lost; add an sb::out",
        'one«|, out<"a">»',
        '.version("1", "lab").depends_on("a", "b").env("C")',
    ),
    step(
        "output `auc` is not a field of Fit, which has `loss` `epochs`", 'fit, field<"«auc|loss»">'
    ),
    step(
        "output `a` is an sb::field, but the function returns no struct; use sb::out",
        'one, «field|out»<"a">',
    ),
    step(
        "output `a` is declared twice; give each port its own name", 'pair, out<"a">, out<"«a|b»">'
    ),
    step(
        "parameter `a` is declared twice; give each port its own name",
        'two, in<"a">, param<"«a|b»">, out<"a">',
    ),
    step(f"output `../up` has an invalid name; {NAME_RULE}", 'one, out<"«../|»up">'),
    step(f"output `a/b` has an invalid name; {NAME_RULE}", 'one, out<"a«/|_»b">'),
    step(
        "output `a_b` collides with `a-b` once case, - and _ are folded; rename one",
        'pair, out<"a-b">, out<"a«_|»b">',
    ),
    step(
        "output `a` collides with `A` once case, - and _ are folded; rename one",
        'pair, out<"«A|B»">, out<"a">',
    ),
    step(
        f"input `h` has no codec to load Handle; {DESCRIBE_CLASS}",
        'take, in<"h">«|.via(handle_codec())»',
    ),
    before(
        "struct Shape «|final» { virtual ~Shape() = default; int sides = 0; };\nBOOST_DESCRIBE_STRUCT(Shape, (), (sides))\n",
        step(
            "output `o` has no codec to save unique_ptr<Shape>; specialise sb::codec for it, or add one with .via or .with",
            '[] { return std::make_unique<Shape>(); }, out<"o">',
        ),
    ),
    before(
        "struct Free { void operator()(Fit*) const; };\n",
        step(
            "input `a` has no codec to load unique_ptr<Fit>; specialise sb::codec for it, or add one with .via or .with",
            '[](const std::unique_ptr<Fit«, Free|»>&) {}, in<"a">',
        ),
    ),
    step(
        f"output `o` has no codec to save Handle in the field `inner.handle`; {DESCRIBE_CLASS}",
        'outer, out<"o">',
        "«|.with(handle_codec())»",
    ),
    step(
        f"input `p` has no codec to load Bits; {HIDDEN_FIELDS}",
        '[](«Bits|Fit») {}, in<"p">',
    ),
    step(
        f"input `p` has no codec to load Borrowed; {HIDDEN_FIELDS}",
        '[](«Borrowed|Fit») {}, in<"p">',
    ),
    step(
        "input `p` has no codec to load Refit; list its bases and fields, and those of each base, with BOOST_DESCRIBE_STRUCT",
        '[](«Refit|Fit») {}, in<"p">',
    ),
    step(
        "input `p` has a wrong .read: there is no option `encodng`",
        '[](Fit) {}, in<"p">.read<"«encodng|encoding»=cp1252">()',
    ),
    step(
        "input `p` has a wrong .read: its type has no field `los`",
        '[](Fit) {}, in<"p">.read<"skip=1", "column.«los|loss»=error">()',
    ),
    step(
        "parameter `p` is not read from a file, so it has no use for .read",
        '[](Fit) {}, «param|in»<"p">.read<"encoding=cp1252">()',
    ),
    step(
        "output `a` has a codec that cannot save int; a codec needs a static format, and a const save or load for the type",
        'one, out<"a">.via(«sb::csv|sb::json»())',
    ),
    step(
        f"parameter `h` must be plain data, but has no codec to load Handle; {DESCRIBE_CLASS}",
        '[](«Handle|Read») {}, param<"h">',
    ),
    step(
        "parameter `h` must be plain data that JSON can spell, with no codec; make it an sb::in",
        'take, «param|in»<"h">',
        ".with(handle_codec())",
    ),
    step(
        "input `p` has parts of type int; a part is an sb::tensor or a vector of structs",
        '[](sb::partitioned<«int|sb::tensor<int>»>) {}, in<"p">',
    ),
    step(
        "input `r` has rows of type int; a row is a struct with fields",
        '[](sb::rows<«int|Fit»>) {}, in<"r">',
    ),
    step(
        "parameter `b` has a default of type double; give one of type int",
        'two, in<"a">, param<"b">(«0.5|1»), out<"c">',
    ),
    step(
        "parameter `b` has a default of type string; give one of type int",
        'two, in<"a">, param<"b">(«"1"|1»), out<"c">',
    ),
    step(
        "input `b` has a default, which only an sb::param can have",
        'two, in<"a">, «in|param»<"b">(1), out<"c">',
    ),
    step(
        "input `b` has a rule that cannot check int; a rule needs describe() and check(value)",
        'two, in<"a">, in<"b">.check(sb::one_of(«"x"|1»)), out<"c">',
    ),
    step(
        f"input `a` binds to a non-const reference, {LOST}",
        '[](«|const» int&) {}, in<"a">',
    ),
    step(
        f"input `a` binds to a non-const pointer, {LOST}",
        '[](int*) {}, «in|out_param»<"a">.single()',
    ),
    step(
        "input `c` is the object of a non-const member function, whose changes would be lost; use sb::in_out",
        '&Counter::bump, «in|in_out»<"c">',
    ),
    step(
        "input `c` binds to the object of a const member function that the function cannot change; use sb::in",
        '&Counter::get, «in_out|in»<"c">, out<"n">',
    ),
    step("parameter 1 of 1 has no port", '&Counter::get, «|in<"c">,» out<"n">'),
    step(
        "output `a` binds to a parameter that the function cannot change; use sb::in, or take a non-const reference or pointer",
        '[](«const|» int*) {}, out_param<"a">.single()',
    ),
    step(
        "output `a` has no value in the result; to take it from a parameter, use sb::out_param in that one's place",
        '[](int&) {}, «out|out_param»<"a">',
    ),
    step(
        "parameter 1 of 1 has no port; add an sb::in, sb::param or sb::out_param for it",
        '[](int&) {}«|, out_param<"a">»',
    ),
    step(
        "output `a` binds to a char*, a buffer of unknown size; call the function from a lambda that returns a std::string",
        '[](«char|std::string»*) {}, out_param<"a">',
    ),
    step(
        "output `a` has no default constructor to make it with; use sb::in_out, or return the value",
        '[](«Sized|Fit»&) {}, out_param<"a">',
    ),
    step(
        "output `a` is declared twice; give each port its own name",
        '[](int&) { return 1; }, in_out<"a">, out<"«a|b»">',
    ),
    step(
        "input `a` has a default, which only an sb::param can have",
        '[](int&) {}, in_out<"a">«(1)|»',
    ),
    step(
        "output `a` has no value; the function returns void", '[] { return Maybe(); }«, out<"a">|»'
    ),
    step(
        "input `a` has no codec to load Written; give it a from_json",
        '[](«Written|Read») {}, in<"a">',
    ),
    step(
        "output `a` has no codec to save Read; give it a to_json",
        '[] { return «Read|Written»(); }, out<"a">',
    ),
    step(
        "parameter `a` has a default, which needs a to_json for Read; add one, or drop the default",
        '[](Read) {}, param<"a">«(Read())|»',
    ),
    step(
        "input `a` has sb::nlohmann_json for Unconverted, which is not a struct, class or enum with a to_json or from_json of its own",
        '[](«Unconverted|Fit») {}, in<"a">',
    ),
    step(
        "sb::nlohmann_json is for a type, not for .via or .with; write template <> struct sb::codec<T> : sb::nlohmann_json {};",
        'fit, out<"a">.via(sb::«nlohmann_|»json())',
    ),
    step(
        "parameter `a` must be plain data that JSON can spell, with no codec; make it an sb::in",
        '[](«sb::file|int») {}, param<"a">',
    ),
    step(
        "the callable has no single signature; spell out its parameter types, without auto or overloads",
        '[](«auto|int») {}, in<"a">',
    ),
    step(
        "only ports, such as sb::in, sb::param and sb::out, can follow the function",
        'one, «"a"|out<"a">»',
    ),
    (
        f"step `1s`: the name is invalid; {NAME_RULE}",
        'constexpr auto s = sb::step<"«1|»s">(nothing);',
    ),
    (
        "step `add`: there is no input `c`; it has `a`, `b`",
        GRAPH + 'void go(sb::store& s) { sb::run(add, s, arg<"«c|b»"> = 1); }',
    ),
    (
        "step `add`: input `b` is given a literal of type double; give plain data of type int",
        GRAPH + 'void go(sb::store& s) { sb::run(add, s, arg<"b"> = «0.5|1»); }',
    ),
    (
        "step `add`: input `a` is bound twice; remove one sb::arg",
        GRAPH + 'void go(sb::store& s) { sb::run(add, s, arg<"a"> = 1, arg<"«a|b»"> = 1); }',
    ),
    (
        "sb::run takes a step or a pipeline; declare a function with sb::step first",
        GRAPH + "void go(sb::store& s) { sb::run(«&fit|make», s); }",
    ),
    (
        "pipeline `p`: there is no input `m`; it has `n`",
        GRAPH
        + 'void go(sb::store& s) { sb::run(sb::pipeline<"p">(make, use), s, arg<"«m|n»"> = 1); }',
    ),
    (
        f"the value has no codec to save Handle; {DESCRIBE_CLASS}",
        'void go(sb::store& s) { sb::save(s, "h", Handle()«|, handle_codec()»); }',
    ),
    (
        "run_cli takes steps and pipelines; declare a function with sb::step first",
        GRAPH + "int go() { return sb::run_cli(0, nullptr, «&one|add»); }",
    ),
    (
        "run_cli is given two steps or pipelines called `add`; rename one",
        GRAPH + "int go() { return sb::run_cli(0, nullptr, add, «add|use»); }",
    ),
    wired(
        "task `b`: input `a` takes int, but is given Fit",
        MADE + 'g.add("b", add, arg<"a"> = «made[out<"fit">]|1», arg<"b"> = 1); (void)made;',
    ),
    (
        "pipeline `p`: task `use`: input `r` takes R, but is given another type of that name",
        """auto local_steps() {
            struct R { int a; };
            auto make_r = sb::step<"make">([] { return R(); }, out<"r">);
            {
                «struct R { int b; };|»
                return sb::pipeline<"p">(make_r, sb::step<"use">([](R) {}, in<"r">));
            }
        }""",
    ),
    wired(
        "task `b`: input `fit` cannot load the format `fit` that it is given; add the writer's codec with .via or .with",
        f'auto made = g.add("a", make.with(fit_codec())); g.add("b", use«|.with(fit_codec())», {FED});',
    ),
    wired(
        "task `b`: there is no input `m`; it has `fit`, `n`",
        MADE + f'g.add("b", use, {FED}, arg<"«m|n»"> = 1);',
    ),
    wired(
        "task `a`: there is no output `model`; it has `fit`",
        MADE + 'g.add("b", use, arg<"fit"> = made[out<"«model|fit»">]);',
    ),
    wired(
        'task `a`: input `b` is not connected; add sb::arg<"b"> = ...',
        'g.add("a", add, arg<"a"> = 1«|, arg<"b"> = 1»);',
    ),
    wired(
        "task `a`: input `a` is bound twice; remove one sb::arg",
        'g.add("a", add, arg<"a"> = 1, «arg<"a"> = 1,|» arg<"b"> = 1);',
    ),
    wired(
        "task `b`: parameter `n` is given 300; give a number from 0 to 255",
        MADE + f'g.add("b", use, {FED}, arg<"n"> = «300|255»);',
    ),
    wired(
        "task `b`: parameter `n` is given a literal of type string; give plain data of type uint8_t",
        MADE + f'g.add("b", use, {FED}, arg<"n"> = «"1"|1»);',
    ),
    wired(
        "parameter `n` is given a literal of type double; give plain data of type int",
        'g.param<int>("n", «0.5|1»);',
    ),
    wired(
        'task `a-1`: two tasks have this name; number them, as in g.add({"a", i}, ...)',
        'g.add("A_1", make); g.add({"a", «1|2»}, make);',
    ),
    wired(f"task `a b`: the name is invalid; {NAME_RULE}", 'g.add("a« |_»b", make);'),
    wired(
        "task `b`: input `fit` takes Fit, but is given several handles; they gather only into a std::vector",
        MADE + 'g.add("b", use, arg<"fit"> = «{made[out<"fit">]}|made[out<"fit">]»);',
    ),
    wired(
        "task `b`: input `all` gathers a handle that is empty or is itself several values",
        'g.add("b", sb::step<"b">([](std::vector<int>) {}, in<"all">), arg<"all"> = {«sb::handle()|g.input<int>("x")»});',
    ),
    wired(
        "task `a`: it cannot run after `b`, which is not added before it",
        MADE + 'auto b = g.add("b", make); «made.after(b)|b.after(made)»;',
    ),
    wired(
        "task `b`: g.map has nothing to run over; give one input a list or a partitioned value of its type",
        'g.map("b", use, arg<"fit"> = g.input<«Fit|std::vector<Fit>»>("x"));',
    ),
    wired(
        "task `b`: input `fit` takes Fit, but is given vector<int>",
        'g.map("b", use, arg<"fit"> = g.input<std::vector<«int|Fit»>>("x"));',
    ),
    wired(
        "task `c`: input `a` takes int, but is given a list of int",
        'auto b = g.map("b", use, arg<"fit"> = g.input<std::vector<Fit>>("x")); g.«add|map»("c", add, arg<"a"> = b[out<"score">], arg<"b"> = 1);',
    ),
    wired(
        "task `b`: g.map has nothing to run over",
        'g.«map|add»("b", sb::pipeline<"q">(make));',
    ),
    wired(
        "task `b`: g.cross has nothing to run over",
        'g.cross("b", add, arg<"a"> = 1, arg<"b"> = «2|{2, 3}»);',
    ),
    wired(
        "task `m`: a pipeline that is mapped cannot have a map of its own",
        'g.map("b", sb::pipeline<"q">([](sb::graph& h) { h.«map|add»("m", add, arg<"a"> = h.input<int>("x"), arg<"b"> = «{1, 2}|1»); }), arg<"x"> = {1, 2});',
    ),
    wired(
        "task `m`: .when cannot differ from one element of a map to the next",
        'g.«map|add»("b", sb::pipeline<"q">([](sb::graph& h) { h.add("m", make).when(h.input<bool>("x")); }), arg<"x"> = «{true, false}|true»);',
    ),
    wired("task `a`: .batch is for g.map and g.cross; remove it", 'g.add("a", make)«.batch(2)|»;'),
    wired(
        "task `b`: a batch has at least one element",
        'g.map("b", add, arg<"a"> = 1, arg<"b"> = {2, 3}).batch(«0|1»);',
    ),
    wired(
        "task `a`: .when takes bool, but is given int",
        'g.add("a", make).when(g.param<«int|bool»>("c"));',
    ),
    wired(
        "task `a`: .when takes an output of a task that is not added before it",
        'auto made = g.add("a", make); auto gate = g.add("g", yes); «made|g.add("b", make).after(made)».when(gate[out<"good">]);',
    ),
    wired(
        "task `b`: input `fit` takes an output of `a`, which may be skipped; make it a std::optional, or give this task the same .when",
        f'{MADE} made.when(g.param<bool>("c")); g.add("b", use, {FED}).when(g.param<bool>("«d|c»"));',
    ),
    wired(
        "task `b`: input `all` takes, as an element, an output of `a`, which may be skipped",
        f'{MADE} made.when(g.param<bool>("c")); g.add("b", sb::step<"b">([](std::vector<«Fit|std::optional<Fit>»>) {{}}, in<"all">), arg<"all"> = {{made[out<"fit">]}});',
    ),
    wired(
        "task `b`: it runs over an output of `a`, which may be skipped; give this task the same .when",
        'auto c = g.param<bool>("c"); auto a = g.map("a", add, arg<"a"> = 1, arg<"b"> = {2, 3}).when(c); g.map("b", add, arg<"a"> = 1, arg<"b"> = a[out<"sum">])«|.when(c)»;',
    ),
    wired(
        "task `b`: its condition is an output of `a`, which may be skipped",
        'auto c = g.param<bool>("c"); auto a = g.add("a", yes).when(c); g.add("b", make)«|.when(c)».when(a[out<"good">]);',
    ),
    wired(
        "task `b`: input `fit` takes an output of `a`, which may have failed; make it a std::optional",
        f'{MADE} g.«finally|add»("b", use, {FED});',
    ),
    wired(
        "task `a`: it runs last, so nothing can take its outputs; use g.add",
        'g.output("x", g.«finally|add»("a", make)[out<"fit">]);',
    ),
    wired(
        "task `b`: it cannot run after a task of g.finally; add it with g.finally too",
        'auto a = g.finally("a", make); g.«add|finally»("b", make).after(a);',
    ),
    wired(
        "task `a`: g.finally takes a step, not a pipeline; add each of its steps",
        'g.«finally|add»("a", sb::pipeline<"q">(make));',
    ),
    wired(
        "task `m`: g.finally is for the outermost pipeline; move it there",
        'g.add("a", sb::pipeline<"q">([](sb::graph& h) { h.«finally|add»("m", make); }));',
    ),
    wired(
        "task `a`: its function takes an sb::run_status; add it with g.finally",
        'g.«add|finally»("a", sb::step<"a">([](sb::run_status) {}));',
    ),
    wired(
        'task `b`: input `fit` is not connected; add sb::arg<"fit"> = ...',
        MADE + f'g.add("b", sb::pipeline<"q">(use)«|, {FED}»); (void)made;',
    ),
    wired(
        "task `b`: it is neither a step nor a pipeline; declare it with sb::step",
        'g.add("b", «&one|make»);',
    ),
    wired(
        "input `x` is declared twice in different ways; give each its own name",
        'g.input<int>("x"); g.input<«Fit|int»>("x");',
    ),
    wired(
        "input `X` collides with `x` once case, - and _ are folded; rename one",
        'g.input<int>("x"); g.input<int>("«X|y»");',
    ),
    wired(f"input `` has an invalid name; {NAME_RULE}", 'g.input<int>("«|x»");'),
    wired(
        "parameter `h` must be plain data that JSON can spell; make it a g.input",
        'g.«param|input»<Handle>("h");',
    ),
    wired(
        "output `x` is not made by a task; give g.output a task's output",
        MADE + 'g.output("x", «g.input<int>("y")|made[out<"fit">]»); (void)made;',
    ),
    wired(
        "output `x` is declared twice; give each its own name",
        MADE + 'g.output("x", made[out<"fit">]); g.output("«x|y»", made[out<"fit">]);',
    ),
    (
        "pipeline `p`: the lambda captures something; declare its steps constexpr at namespace scope",
        'constexpr auto p = sb::pipeline<"p">([«n = 1|»](sb::graph&) {});',
    ),
    (
        f"step `t`: input `h` has no codec to load Handle; {DESCRIBE_CLASS}",
        'constexpr auto p = sb::pipeline<"p">(sb::step<"t">(take, in<"h">)«|.with(handle_codec())»);',
    ),
    (
        "step `t`: the result has no output and would be lost; add an sb::out",
        'constexpr auto t = sb::step<"t">(one«|, out<"a">»);\nconstexpr auto p = sb::pipeline<"p">([](sb::graph& g) { g.output("a", g.add("t", t)[out<"a">]); });',
    ),
    by_name(
        "task `make`: output `fit` is read before any step makes it, so it is the pipeline's input; reorder the steps or rename it",
        "«use, make|make, use»",
    ),
    by_name(
        "task `again`: output `fit` would replace an earlier step's without reading it; rename one",
        'make, sb::step<"again">(«fit|[](Fit f) { return f; }, in<"fit">», out<"fit">)',
    ),
    by_name(
        "task `wrong`: input `fit` takes double, but is given Fit",
        'make, sb::step<"wrong">([](«double|Fit») {}, in<"fit">)',
    ),
]

# Each returns a changed copy, so as a statement it does nothing.
DISCARDED = [
    "make.with(sb::csv())",
    'make.doc("")',
    'make.version("1")',
    "make.no_cache()",
    'in<"a">.via(sb::json())',
    'in<"a">.doc("")',
    'in<"a">.read<"skip=1">()',
    'in<"a">.as_artifact()',
    'param<"a">(1)',
    'param<"a">.check(sb::at_least(0))',
    'sb::pipeline<"p">(make).doc("")',
    'arg<"a"> = 1',
]

REFLECTION_CASES = [
    (
        f"step `f`: input `n` binds to a non-const reference, {LOST}",
        'void f(int& n) { n = 1; } constexpr auto s = sb::reflect<^^f>(«|out_param<"n">»);',
    ),
    (
        "step `f`: parameter 1 has no name, or different names in two declarations; give it the same one in all",
        "Fit f(int «count|n»); Fit f(int n) { return {0, n}; } constexpr auto s = sb::reflect<^^f>();",
    ),
    (
        "step `two`: parameter `c` is not a parameter of the function, which has `a` `b`",
        'constexpr auto s = sb::reflect<^^two>(param<"«c|b»">(1), out<"sum">);',
    ),
    (
        "step `fit`: output `auc` is not a field of the result, which has `loss` `epochs`",
        'constexpr auto s = sb::reflect<^^fit>(field<"«auc|loss»">.doc(""));',
    ),
    (
        "step `one`: the result has no output and would be lost; add an sb::out",
        'constexpr auto s = sb::reflect<^^one>(«|out<"a">»);',
    ),
    (
        "sb::reflect takes ^^ of a named function, and then only ports",
        "constexpr auto s = sb::reflect<^^«Fit|fit»>();",
    ),
]

CASES += [
    (
        "step `s`: another process cannot change a parameter; make it const, and return the outputs",
        'constexpr auto s = sb::step<"s">(sb::python<void(«|const »Fit&)>("s.py", "f"), «in_out|in»<"x">);',
    ),
    (
        "step `s`: another process has no sb::context; remove it, and use stepbind.scratch() in Python",
        'constexpr auto s = sb::step<"s">(sb::python<void(«sb::context&|»)>("s.py", "f"));',
    ),
    (
        "step `s`: output `y` holds an sb::secret, which is never stored; make the secret a parameter by itself",
        'int go() { return sb::run_cli(0, nullptr, sb::step<"s">([](sb::secret t) { return «t|t.reveal().size()»; }, param<"t">, out<"y">)); }',
    ),
    (
        "step `s`: parameter `t` holds an sb::secret, which is never stored",
        'int go() { return sb::run_cli(0, nullptr, sb::step<"s">([](std::«vector|optional»<sb::secret>) {}, param<"t">)); }',
    ),
    (
        "pipeline `p`: input `t` holds an sb::secret, which is never stored",
        'constexpr auto p = sb::pipeline<"p">([](sb::graph& g) { g.add("s", sb::step<"s">([](sb::secret) {}, param<"t">), arg<"t"> = g.«input|param»<sb::secret>("t")); });',
    ),
    (
        "the value holds an sb::secret, which is never stored",
        'void go(const sb::store& s) { sb::save(s, "t", «sb::secret|std::string»()); }',
    ),
    (
        "step `s`: a command takes no sb::run_status; use sb::python",
        'constexpr auto s = sb::step<"s">(sb::«command|python»<void(sb::run_status)>("s", "f"));',
    ),
    (
        "step `s`: output `y` passes between processes, and has no codec to load Written; give it a from_json",
        'int go() { return sb::run_cli(0, nullptr, sb::step<"s">(sb::python<«Written|Fit»()>("s.py", "f"), out<"y">)); }',
    ),
    (
        "sb::python and sb::command cannot be called from C++; give one to sb::step, and run that with sb::run",
        'void go() { [[maybe_unused]] auto f = sb::python<int(int)>("s.py", "f"); «f(1);|» }',
    ),
]

# Mistakes in a command's words, which are values.
COMMAND_CASES = [
    (
        "step `s`: argument 2 of the command has a {placeholder} that names no port; the inputs are `x` and the outputs `y`, and {{name}} gives plain braces",
        'constexpr auto s = sb::step<"s">(sb::command<int(int)>("c", "{y}", "-n={«z|x»}"), in<"x">, out<"y">);',
    ),
    (
        'step `s`: output `y` has no placeholder; add {y} to the command, or use .stdout_to("y")',
        'int go() { return sb::run_cli(0, nullptr, sb::step<"s">(sb::command<int()>("c", "«{{y}}|{y}»"), out<"y">)); }',
    ),
    (
        "step `s`: output `x` has no placeholder, since an input has its name; rename one",
        'constexpr auto s = sb::step<"s">(sb::command<int(int)>("c", "{x}", "{«x|y»}"), in<"x">, out<"«x|y»">);',
    ),
    (
        "step `s`: parameter `t` is a secret, which others could read in a command's arguments or input; the command gets it as the environment variable of that name, in capitals",
        'constexpr auto s = sb::step<"s">(sb::command<void(sb::secret)>("c", "-t«={t}|»"), param<"t">);',
    ),
    (
        "step `s`: parameter `t` is a secret, which others could read",
        'constexpr auto s = sb::step<"s">(sb::command<void(sb::secret)>("c")«.stdin_from("t")|», param<"t">);',
    ),
    (
        "step `s`: the command's program cannot be a placeholder, since its file is part of the step's identity",
        'constexpr auto s = sb::step<"s">(sb::command<void(int)>(«|"c", »"{x}"), in<"x">);',
    ),
    (
        "step `s`: stdin_from names no input; it has `x`",
        'constexpr auto s = sb::step<"s">(sb::command<void(int)>("c").stdin_from("«y|x»"), in<"x">);',
    ),
    (
        "step `s`: stdout_to must name an output that has no placeholder; it has `y`",
        'constexpr auto s = sb::step<"s">(sb::command<int()>("c"«, "{y}"|»).stdout_to("y.json"), out<"y">);',
    ),
]
