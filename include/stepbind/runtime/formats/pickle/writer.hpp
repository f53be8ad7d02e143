// Events to a protocol 4 pickle, which is what Kale loads plain values from.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/runtime/formats/output_buffer.hpp>
#include <stepbind/runtime/formats/to_events.hpp>
#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

class pickle_writer final : public events {
public:
    explicit pickle_writer(output_buffer& out) : out_(out) {}

    void on_null() override { out_.put('N'); }
    void on_boolean(bool value) override { out_.put(value ? '\x88' : '\x89'); }
    void on_number(const number& value) override {
        if (value.is_whole_in_form()) return out_.put(concat({"I", spell_number(value), "\n"}));
        double real = 0;
        store_number(value, dtype_of<double>, &real);
        out_.put('G' + little_endian(__builtin_bswap64(std::bit_cast<std::uint64_t>(real)), 8));
    }
    void on_text(std::string_view value) override {
        require_utf8(value);
        counted('\x8d', value);
    }
    void begin_list() override { out_.put("]("); }
    void end_list() override { out_.put('e'); }
    void begin_object() override { out_.put("}("); }
    void on_key(std::string_view name) override { on_text(name); }
    void on_integer_key(const number& name) override { on_number(name); }
    void end_object() override { out_.put('u'); }

    void on_time(const moment& value) override {
        if (value.nanos % 1000 != 0)
            fail({iso_8601(value), " is finer than the microseconds that Python's datetime holds"});
        const std::int64_t micros = value.nanos / 1000;
        if (value.kind == kind::duration)
            return out_.put(concat(
                {"cdatetime\ntimedelta\n(I", floor_divide(value.seconds, seconds_per_day), "\nI",
                 floor_remainder(value.seconds, seconds_per_day), "\nI", micros, "\ntR"}));
        const civil_time civil = civil_time::of(value);
        std::string packed;
        for (const std::int64_t byte : std::initializer_list<std::int64_t>{
                 civil.year >> 8, civil.year, civil.month, civil.day, civil.hour, civil.minute,
                 civil.second, micros >> 16, micros >> 8, micros})
            packed += static_cast<char>(byte & 0xFF);
        out_.put(value.kind == kind::date ? "cdatetime\ndate\n(" : "cdatetime\ndatetime\n(");
        counted('\x8e', packed.substr(0, value.kind == kind::date ? 4 : 10));
        if (value.kind == kind::utc_time) {
            out_.put("cdatetime\ntimezone\n(");
            on_time({});
            out_.put("tR");
        }
        out_.put("tR");
    }

    void on_tensor(const raw_tensor& value) override {
        out_.put("cnumpy\nndarray\n((");
        for (const std::size_t size : value.shape) on_number(number::of(std::uint64_t{size}));
        out_.put('t');
        on_text(type_string(value.type));
        out_.put("cbuiltins\nbytearray\n("); // Or the array would be read-only.
        counted('\x8e', value.bytes());
        out_.put("tRtR");
    }

private:
    void counted(char opcode, std::string_view bytes) {
        out_.put(opcode + little_endian(bytes.size(), 8));
        out_.put(bytes);
    }

    output_buffer& out_;
};

inline void write_pickle(value_ref value, value_writer& target) {
    output_buffer bytes(target);
    bytes.put("\x80\x04");
    pickle_writer out(bytes);
    to_events(out).send(value);
    bytes.put('.');
    bytes.flush();
}

} // namespace stepbind::detail
