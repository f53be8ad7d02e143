// Each parser as a function of bytes, with inputs to start from. The fuzzer and the seeded
// mutation test share these. A target may refuse its input, and throw nothing else.
#pragma once

#include "../support/sockets.hpp"
#include "agreement.hpp"

#include <stepbind/runtime/cli/port_flags.hpp>
#include <stepbind/runtime/cli/run.hpp>
#include <stepbind/runtime/engine/planning/job.hpp>
#include <stepbind/runtime/export/kubeflow/executor.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard/stored_object.hpp>

#include <complex>
#include <set>

namespace fuzz {

namespace sb = stepbind;
using namespace std::string_literals;

enum class Colour { red, green };

struct Row {
    std::string name;
    std::optional<double> mass;
    std::optional<std::int16_t> count;
    std::optional<bool> ok;
    std::optional<Colour> colour;
    std::optional<std::chrono::sys_time<std::chrono::milliseconds>> at;
    std::optional<std::chrono::seconds> took;
};

struct Nested {
    std::optional<std::vector<Row>> rows;
    std::optional<std::map<int, std::variant<std::monostate, int, double, std::string>>> map;
    std::optional<std::variant<int, std::int64_t, Row>> tagged;
    std::optional<std::tuple<float, std::array<bool, 2>, std::set<std::uint8_t>>> tuple;
    std::optional<sb::tensor<std::complex<float>>> tensor;
    std::optional<std::vector<Nested>> more;
    std::optional<nlohmann::json> any;
};

/// Runs `parse`, which may refuse its input. Readers turn any exception into an sb::error that says
/// where it arose, so one that was not ours at first, such as std::out_of_range, is thrown again.
inline void allow_refusal(detail::function_ref<void()> parse) {
    try {
        parse();
    } catch (const sb::error& refusal) {
        allow_refusal([&] { std::rethrow_if_nested(refusal); });
    }
}

template <class T>
void load_as(std::string_view bytes, const char* format) {
    allow_refusal([&] { support::load<T>(std::string(bytes), format); });
}

constexpr auto step = sb::step<"s">(
    [](const Nested&, std::optional<int>, bool, const std::optional<sb::gcp_labels>&,
       std::chrono::sys_days, const std::vector<sb::file>&) { return std::tuple(1, Row()); },
    sb::param<"nested">([] { return Nested(); }), sb::param<"n">, sb::param<"flag">(true),
    sb::param<"labels">, sb::param<"day">(std::chrono::sys_days()), sb::in<"files">, sb::out<"one">,
    sb::out<"row">);

inline detail::step_description described() {
    return detail::typed_step<std::remove_const_t<decltype(step)>>::describe(step);
}

inline void parse_parameters(const detail::step_description& info, const detail::request& asked) {
    for (std::size_t i = 0; i < info.ports.size(); ++i)
        if (asked.ports[i].is_inline() && !detail::is_output(info.ports[i].role))
            detail::parse_inline(info.ports[i], asked.ports[i]);
}

inline void flags(std::string_view bytes) {
    std::vector<std::string> words;
    while (!bytes.empty()) words.emplace_back(detail::take_until(bytes, '\n'));
    // Without --params, which would open whatever file the input names.
    std::vector<detail::option> known(std::begin(detail::run_options),
                                      std::end(detail::run_options));
    std::erase_if(known, [](const detail::option& one) { return one.name == "params"; });
    detail::arguments given(words, known);
    const detail::pipeline_description graph = detail::describe_graph_of(step);
    parse_parameters(graph.steps[0], read_ports(given, graph));
}

inline void executor(std::string_view bytes) {
    const detail::step_description info = described();
    const detail::executor_protocol input(bytes);
    // With one of these keys, reading an artifact would touch whatever path it names.
    const std::string text = to_json(detail::unescaped(detail::parse_document(bytes)));
    const bool is_harmless = std::ranges::none_of(
        std::array{detail::batch_key, detail::empty_folders_key, detail::executables_key},
        [&](std::string_view key) { return text.find(key) != text.npos; });
    for (const detail::channel& one : detail::channels_of(info)) {
        if (detail::is_output(info.ports[one.port].role)) continue;
        if (one.carrier != detail::carrier::parameter && is_harmless) input.artifacts(one);
        if (const detail::document value = input.parameter(one))
            detail::parse_inline(info.ports[one.port],
                                 detail::given_as_parameter(*one.type, value));
    }
}

inline void job(std::string_view bytes) { detail::job_reader().read(bytes); }

inline void task_list(std::string_view bytes) { list_text(detail::parse_list(bytes)); }

inline std::string pack_with(std::string_view result) {
    return pack_entry(detail::pack_place{.where = "p"}, 1, {result, 0}, "5\n");
}

/// A checksum would stop nearly every change, so the bytes are also tried as a sound entry's text.
inline void pack(std::string_view bytes) {
    const detail::pack_place place{.where = "p"};
    parse_pack(place, pack_with(bytes).append(bytes), 0,
               [&](std::size_t slot, const detail::job_result& result) {
                   result.origin();
                   result.for_each_output([&](const detail::result_output& one) {
                       place.address_of(result, slot, one.port);
                   });
               });
}

inline void manifest(std::string_view bytes) {
    const std::string part = support::save(sb::tensor<int>({1, 2}));
    const char* const index = bytes.starts_with('{') ? "_manifest.json" : "info";
    support::load<sb::tensor<double>>(*support::in_memory(
        "", "parts", {{index, std::string(bytes)}, {"0.npy", part}, {"1.npy", part}}));
}

inline void send_memory(int socket) {
    const detail::descriptor memory(::memfd_create("blob", 0));
    detail::write_all(memory.get(), "\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"s + std::string(48, '\1'),
                      "memory");
    support::send_descriptor(socket, memory.get());
}

/// Each line is a reply; "F" is a descriptor, and a line that starts with "!" is sent unframed.
inline void vineyard(std::string_view bytes) {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        throw std::runtime_error("no socket pair");
    const detail::descriptor daemon(ends[0]);
    detail::vineyard::connection ours(detail::descriptor(ends[1]), "the pair", {});
    for (int count = 0; !bytes.empty() && count < 24; ++count) {
        const std::string_view line = detail::take_until(bytes, '\n');
        if (line == "F")
            send_memory(daemon.get());
        else
            detail::write_all(daemon.get(),
                              line.starts_with('!')
                                  ? std::string(line.substr(1))
                                  : detail::little_endian(line.size(), 8).append(line),
                              "the pair");
    }
    const auto value = detail::vineyard::stored_object::open(
        std::make_shared<detail::vineyard::client>(std::move(ours)), 1);
    if (value->format == "json")
        support::load<nlohmann::json>(*value);
    else
        support::load<sb::tensor<double>>(*value);
}

inline std::vector<std::string> vineyard_seeds() {
    const std::string blob = R"({"id":"o8000000000000001","typename":"vineyard::Blob"})";
    const std::string tensor =
        R"({"id":"o0000000000000002","instance_id":0,"typename":"vineyard::Tensor<int>","value_type_":"int32","shape_":"[1]","partition_index_":"[0]","buffer_":)" +
        blob + "}";
    const std::string strings =
        R"({"typename":"vineyard::Tensor<std::string>","buffer_":{"typename":"vineyard::BaseBinaryArray<a>","length_":1,"offset_":0,"buffer_offsets_":)" +
        blob + R"(,"buffer_data_":)" + blob + R"(,"null_bitmap_":{"id":"o8000000000000000"}}})";
    const std::string buffers =
        R"({"type":"get_buffers_reply","0":{"object_id":1,"store_fd":5,"data_offset":0,"data_size":64},"fds":)";
    std::vector<std::string> seeds;
    const std::string global =
        R"("typename":"vineyard::GlobalTensor","partitions_-size":1,"partitions_-0":)" + tensor;
    const std::string frame = detail::concat(
        {R"("typename":"vineyard::DataFrame","__values_-size":2,"__values_-key-0":"0",)",
         R"("__values_-key-1":"\"s\"","__values_-value-0":)", tensor, R"(,"__values_-value-1":)",
         strings});
    for (const std::string& object : {global, frame})
        seeds.push_back(detail::concat(
            {R"({"type":"register_reply","instance_id":0})", "\n",
             R"({"type":"get_data_reply","content":{"o0000000000000001":{"id":"o0000000000000001","instance_id":0,)",
             object, "}}}\n", buffers, "[5]}\nF\n", buffers, "[]}\n", buffers, "[]}\n"}));
    return seeds;
}

inline void whole_value(std::string_view bytes, const char* format) {
    load_as<Nested>(bytes, format);
    load_as<nlohmann::json>(bytes, format);
    load_as<sb::tensor<float>>(bytes, format);
}

inline void csv_readers(std::string_view bytes) {
    detail::read_settings settings;
    if (bytes.size() % 3 == 0) settings.comment = "#";
    if (bytes.size() % 7 == 0) settings.set("column.name", "");
    if (bytes.size() % 11 == 0) settings.set("years", "1969");
    if (bytes.size() % 13 == 0) settings.set("encoding", "shift_jis");
    if (bytes.size() % 17 == 0) settings.set("missing", "?");
    if (bytes.size() % 19 == 0) settings.set("header", "false");
    settings.absent = "mass,count,ok,colour,at,took";
    settings.footer = bytes.size() % 5 == 0 ? 1 : 0;
    check_csv(detail::schema_of<std::vector<Row>>, bytes, settings);
    check_csv(detail::schema_of<sb::tensor<double>>, bytes, settings);
}

inline void json_readers(std::string_view bytes) {
    for (const bool is_lines : {false, true})
        check_json(detail::schema_of<std::vector<Row>>, bytes, is_lines);
}

inline void npz(std::string_view bytes) {
    load_as<std::map<std::string, sb::tensor<double>>>(bytes, "npz");
    load_as<Nested>(bytes, "npz");
}

inline std::string structured_array() {
    const std::string fields = "{'descr': [('name', '<U2'), ('', '|V1'), ('at', '>M8[s]'), ('n', "
                               "[('a', '<i2', (2,))]), ('s', '|S1')], "
                               "'fortran_order': False, 'shape': (1,), }";
    return "\x93NUMPY\x01\0"s + detail::little_endian(fields.size(), 2) + fields + "a" +
           std::string(21, 0);
}

inline const std::vector<std::string> json_tables{
    R"([{"name":"a","mass":1.5,"x":[{"name":1},{"name":2}]}, {"name":"\u00e9\"","ok":true},{"NAME":"c","count":null}])",
    "{\"name\":\"a\",\"mass\":-1e-3}\n\n{\"name\":\"b\",\"mass\":NaN}\r\n"};

struct target {
    std::string_view name;
    void (*run)(std::string_view);
    std::vector<std::string> seeds;
};

inline std::vector<target> targets() {
    const std::string json =
        R"({"rows":[{"name":"a\u00e9","mass":NaN,"count":4.0,"ok":true,"colour":"red","at":"2024-03-05T14:30:00.5+01:00","took":"PT1M"}],)"
        R"("map":{"1":null,"2":1.5,"3":"x"},"tagged":{"int64_t":5},"tuple":[1e-7,[true,false],[1,2]],"tensor":[[1,2],[3,4]],"more":[{}],"any":{"a":[1]}})";
    const std::string pickle = support::save(support::load<Nested>(json, "json"), sb::kale());
    return {
        {"flags",
         flags,
         {"--n\n4.0\n--flag\n--labels={'a':'b'}\n--day\n5 March 2024\n--out\none=x\n--label\nk=v",
          "--nested=" + json}},
        {"json",
         [](std::string_view bytes) {
             whole_value(bytes, "json");
             load_as<std::vector<Row>>(bytes, "jsonl");
         },
         {json, "[[1,2.5],[-Infinity,4]]", "{\"name\":\"a\"}\n{\"name\":\"b\"}"}},
        {"csv",
         [](std::string_view bytes) { load_as<std::vector<Row>>(bytes, "csv"); },
         {"name,mass,count,ok,colour,at,took\r\n\"a,\"\"b\",1.5,NA,yes,red,25/12/2024 1:30 pm,1h "
          "5min\n",
          "sep=;\nTitle\n\nName;Mass\n'=x;1.234,5\n", "\xFF\xFEn\0a\0m\0e\0\n\0x\0"s}},
        {"csv_readers",
         csv_readers,
         {"name;mass;at\r\n\"a\n;\";1,5;04/11/2023\n#x\n\xC3\xA9;1.234;25/03/2024\nend;;\n",
          "# x\n1 2\n3 4\n",
          "\"name\"\t\"took\"\t\"at\"\n\"1\"\t\"NA\"\t1 day, 0:01:30\t24/03/05\n",
          "name,mass,count\na,1.5,2\n\"b\",-0.12345678901234567e-03,\nNA,NA,3\n,,\n" +
              std::string(80, 'x') + ",1,2\n",
          std::string(",0,1\n0,1.5,2\n1,3,4e+01\n2,0.1234567890123456789,1\n") +
              "3,1234567.125,1234567.25\n4,1234567.125,1234567.25\n5,1,2\n"}},
        {"json_readers", json_readers, json_tables},
        {"npz",
         npz,
         {support::save(
             std::map<std::string, sb::tensor<double>>{{"tensor", sb::tensor<double>({2})},
                                                       {"b", {}}},
             sb::npz())}},
        {"records",
         [](std::string_view bytes) {
             load_as<std::vector<Row>>(bytes, "npy");
             load_as<std::vector<std::string>>(bytes, "npy");
         },
         {structured_array()}},
        {"npy",
         [](std::string_view bytes) {
             whole_value(bytes, "npy");
             load_as<sb::tensor<bool>>(bytes, "npy");
             load_as<std::vector<std::int8_t>>(bytes, "npy");
         },
         {support::save(sb::tensor<double>({2, 3})),
          "\x93NUMPY\x02\0\x37\0\0\0{'descr':'>f2','fortran_order':True,'shape':(2L,1,2)}  12345678"s}},
        {"pickle",
         [](std::string_view bytes) { whole_value(bytes, "pkl"); },
         {pickle, "(dp0\nS'more'\np1\n(lp2\n(dp3\nag3\nasVany\n(I01\nL5L\nF1.5\nVa\\u00e9\ntp4\ns.",
          "cnumpy.core.multiarray\n_reconstruct\n(tR(K\x01K\x01\x85"
          "cnumpy\ndtype\n(Vf4\ntR(K\x03V<\ntb\x89"
          "C\x04\0\0\0\0tb."s,
          "cnumpy.core.multiarray\nscalar\n(cnumpy\ndtype\n(Vu1\ntRc_codecs\nencode\n("
          "Va\nVlatin1\ntRtR."}},
        {"vineyard", vineyard, vineyard_seeds()},
        {"manifest",
         manifest,
         {R"({"version":1,"kind":"tensor","dtype":"int32","parts":[{"file":"0.npy","index":[0,0],"shape":[1,2]},{"file":"1.npy","index":[1,0],"shape":[1,2],"location":"a"}]})",
          "(dVchunks\n((I1\nI1\nt(I2\nttsVdtype\ncnumpy\ndtype\n(V<i4\ntRsVaxis\nI0\ns."}},
        {"job",
         job,
         {job_line(json_of(detail::job_common{.ports = {detail::port_argument::to(
                                                  detail::value_address::form::json, "1")}}),
                   detail::job{.pack = {.where = "ab/p"}})}},
        {"task_list",
         task_list,
         {list_text(detail::task_list{{.packs = {{.where = "ab/p"}}},
                                      {{.pack = 0, .index = {1, 2}, .label = "a b"}}})}},
        {"pack", pack, {"k\0c\0r\0001\0002\0y\0d\0.json\0003,4\0\0\0002\0"s, pack_with("k\0"s)}},
        {"executor",
         executor,
         {R"({"inputs":{"parameterValues":{"n":3.0,"labels":"{\"a\":\"b\"}","nested":{"tagged":{"int":1}}},"artifacts":{"files":{"artifacts":[{"uri":"gs://b/x",)"
          R"("metadata":{"marshal_path":"/tmp/x.npy","stepbind_position":0,"stepbind_index":"[0]"}}]}}},"outputs":{"artifacts":{"row":{"artifacts":[{"uri":"s3://b/y"}]}},"outputFile":"o"}})"}},
    };
}

} // namespace fuzz
