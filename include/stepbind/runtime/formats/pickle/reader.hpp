// Python pickles of plain data, protocols 0 to 5, to events. The opcodes are those of Python's
// pickletools module.
#pragma once

#include <stepbind/runtime/formats/pickle/classes.hpp>

namespace stepbind::detail {

class pickle_reader {
public:
    explicit pickle_reader(std::string_view bytes) : rest_(bytes), size_(bytes.size()) {}

    pickle_reader& allow_object_arrays() {
        classes_.reads_object_arrays = true;
        return *this;
    }

    void send(events& out) {
        for (char opcode = take(1)[0]; opcode != '.'; opcode = take(1)[0])
            if (!push_scalar(opcode) && !run_container(opcode) && !run_memo(opcode))
                run_other(opcode);
        if (!rest_.empty()) fail({"more data follows the pickle; save one value per file"});
        measure_pickled(*top(), std::max(limits::pickle_bytes, limits::pickle_growth * size_));
        send_pickled(*top(), out);
    }

private:
    using form = pickled::form;

    bool push_scalar(char opcode) {
        switch (opcode) {
        case 'N': return push({form::none});
        case '\x88': return push_boolean(true);
        case '\x89': return push_boolean(false);
        case 'I':
        case 'L':
        case 'F': return push_spelled_number(opcode, line());
        case 'K': return push_number(number::of(unsigned_integer(1)));
        case 'M': return push_number(number::of(unsigned_integer(2)));
        case 'J': return push_long(take(4));
        case '\x8a': return push_long(counted(1));
        case '\x8b': return push_long(counted(4));
        case 'G':
            return push_number(
                number::of(std::bit_cast<double>(__builtin_bswap64(unsigned_integer(8)))));
        case 'V': return push_text(form::text, unescape(line(), true));
        case '\x8c': return push_text(form::text, counted(1));
        case 'X': return push_text(form::text, counted(4));
        case '\x8d': return push_text(form::text, counted(8));
        case 'C': return push_text(form::bytes, counted(1));
        case 'B': return push_text(form::bytes, counted(4));
        case '\x8e':
        case '\x96': return push_text(form::bytes, counted(8));
        case 'S':
            return push({.is = form::text,
                         .from_python_2 = true,
                         .text = unescape(unquoted(line()), false)});
        case 'U': return push({.is = form::text, .from_python_2 = true, .text = counted(1)});
        case 'T': return push({.is = form::text, .from_python_2 = true, .text = counted(4)});
        default: return false;
        }
    }

    bool run_container(char opcode) {
        switch (opcode) {
        case ']':
        case ')':
        case '\x8f': return push({form::list});
        case '}': return push({form::dict});
        case 'l':
        case 't':
        case '\x91': return push({.is = form::list, .items = pop_to_mark()});
        case '\x85': return push({.is = form::list, .items = pop_last(1)});
        case '\x86': return push({.is = form::list, .items = pop_last(2)});
        case '\x87': return push({.is = form::list, .items = pop_last(3)});
        case 'd': {
            const std::vector<pickled*> entries = pop_to_mark();
            return push({form::dict}) && extend(form::dict, entries);
        }
        case 'a': return extend(form::list, pop_last(1));
        case 'e':
        case '\x90': return extend(form::list, pop_to_mark());
        case 's': return extend(form::dict, pop_last(2));
        case 'u': return extend(form::dict, pop_to_mark());
        default: return false;
        }
    }

    bool run_memo(char opcode) {
        switch (opcode) {
        case 'p': return remember(spelled_index());
        case 'q': return remember(unsigned_integer(1));
        case 'r': return remember(unsigned_integer(4));
        case '\x94': return remember(memo_.size());
        case 'g': return recall(spelled_index());
        case 'h': return recall(unsigned_integer(1));
        case 'j': return recall(unsigned_integer(4));
        default: return false;
        }
    }

    void run_other(char opcode) {
        switch (opcode) {
        case '\x80':
            if (const std::uint64_t protocol = unsigned_integer(1); protocol > 5)
                fail({"the pickle has protocol ", protocol, "; 0 to 5 can be read"});
            return;
        case '\x95': return void(take(8)); // A frame's length
        case '\x98': return;               // Makes a buffer read-only
        case '(': marks_.push_back(stack_.size()); return check_nesting(marks_.size() / 2);
        case '0':
            return void(!marks_.empty() && marks_.back() == stack_.size() ? pop_to_mark()
                                                                          : pop_last(1));
        case '1': return void(pop_to_mark());
        case '2': return stack_.push_back(top());
        case 'c':
        case 'i': {
            const std::string_view module = line();
            push_global(module, line());
            return opcode == 'i' ? malformed_pickle() : void();
        }
        case '\x93': {
            const std::vector<pickled*> names = pop_last(2);
            return push_global(expect(names[0], form::text).text,
                               expect(names[1], form::text).text);
        }
        case 'R': {
            const std::vector<pickled*> call = pop_last(2);
            return stack_.push_back(classes_.construct(expect(call[0], form::global).text,
                                                       expect(call[1], form::list)));
        }
        case 'b': {
            const pickled& state = *pop_last(1)[0];
            return classes_.set_state(*top(), state);
        }
        default:
            fail({"it is not a pickle of plain data: byte ", size_ - rest_.size() - 1, " is ",
                  cite({&opcode, 1})});
        }
    }

    bool push(pickled object) {
        for (const pickled* item : object.items) note_item(object, *item);
        stack_.push_back(arena_.make(std::move(object)));
        // Outside any mark, the stack holds only a few objects for each level of nesting.
        if (marks_.empty()) check_nesting(stack_.size() / 4);
        return true;
    }
    bool push_boolean(bool value) { return push({.is = form::boolean, .bits = value ? 1U : 0U}); }
    bool push_number(const number& value) {
        stack_.push_back(arena_.make_number(value));
        return true;
    }
    bool push_text(form is, std::string_view text) { return push({.is = is, .text = text}); }
    void push_global(std::string_view module, std::string_view name) {
        push_text(form::global, arena_.keep(allowed_global(module, name)));
    }

    bool push_spelled_number(char opcode, std::string_view text) {
        if (opcode == 'I' && (text == "00" || text == "01")) return push_boolean(text == "01");
        if (text.ends_with('L')) text.remove_suffix(1);
        if (double real = 0; opcode == 'F' && parse_all(text, real))
            return push_number(number::of(real));
        const std::optional<number> parsed = parse_number(text);
        if (!parsed) malformed_pickle();
        const std::optional<number> whole = as_integer(*parsed);
        if (!whole) fail({"an integer in the pickle does not fit in 64 bits"});
        return push_number(*whole);
    }

    /// Little-endian two's complement of any length.
    bool push_long(std::string_view bytes) {
        const bool negative = !bytes.empty() && (bytes.back() & 0x80) != 0;
        std::string padded(bytes.substr(0, 8));
        padded.resize(8, negative ? '\xFF' : '\0');
        const std::uint64_t bits = little_endian(padded);
        if (bytes.find_first_not_of(negative ? '\xFF' : '\0', 8) != bytes.npos ||
            (negative && bits >> 63 == 0))
            fail({"an integer in the pickle does not fit in 64 bits"});
        return push_number(negative ? number::of(static_cast<std::int64_t>(bits))
                                    : number::of(bits));
    }

    static std::string_view unquoted(std::string_view text) {
        if (text.size() < 2) malformed_pickle();
        return text.substr(1, text.size() - 2);
    }

    /// Protocol 0's text: Latin-1 with \u escapes if `unicode`, else a Python 2 string literal.
    std::string_view unescape(std::string_view text, bool unicode) {
        std::string plain;
        for (std::size_t i = 0; i < text.size(); ++i) {
            std::uint32_t code = static_cast<unsigned char>(text[i]);
            const char next = code == '\\' && i + 1 < text.size() ? text[i + 1] : '\0';
            const std::size_t digits = unicode       ? (next == 'u'   ? 4
                                                        : next == 'U' ? 8
                                                                      : 0)
                                       : next == 'x' ? 2
                                                     : 0;
            if (digits > 0) {
                const char* first = text.data() + i + 2;
                if (i + 2 + digits > text.size() ||
                    std::from_chars(first, first + digits, code, 16).ptr != first + digits)
                    malformed_pickle();
                i += 1 + digits;
            } else if (!unicode && next != '\0') {
                code = static_cast<unsigned char>(next == 'n'   ? '\n'
                                                  : next == 'r' ? '\r'
                                                  : next == 't' ? '\t'
                                                                : next);
                ++i;
            }
            if (unicode)
                append_code_point(plain, code);
            else
                plain += static_cast<char>(code);
        }
        return arena_.keep(std::move(plain));
    }

    bool extend(form container, const std::vector<pickled*>& more) {
        if (container == form::dict && more.size() % 2 != 0) malformed_pickle();
        std::vector<pickled*>& items = expect(top(), container).items;
        for (pickled* item : more) items.push_back(item);
        return true;
    }

    // Python numbers memo entries from 0, so an index larger than the bytes read so far is damage.
    bool remember(std::uint64_t index) {
        if (index > size_ - rest_.size()) malformed_pickle();
        if (index >= memo_.size()) memo_.resize(index + 1);
        memo_[index] = top();
        return true;
    }
    bool recall(std::uint64_t index) {
        if (index >= memo_.size() || memo_[index] == nullptr) malformed_pickle();
        stack_.push_back(memo_[index]);
        return true;
    }

    pickled* top() {
        if (stack_.empty()) malformed_pickle();
        return stack_.back();
    }
    std::vector<pickled*> pop_last(std::size_t count) {
        if (count > stack_.size()) malformed_pickle();
        std::vector<pickled*> popped(stack_.end() - static_cast<std::ptrdiff_t>(count),
                                     stack_.end());
        stack_.resize(stack_.size() - count);
        return popped;
    }
    std::vector<pickled*> pop_to_mark() {
        if (marks_.empty() || marks_.back() > stack_.size()) malformed_pickle();
        const std::size_t count = stack_.size() - marks_.back();
        marks_.pop_back();
        return pop_last(count);
    }

    std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) fail({"the pickle is cut short"});
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }
    std::uint64_t unsigned_integer(std::size_t size) { return little_endian(take(size)); }
    std::string_view counted(std::size_t length_size) {
        return take(unsigned_integer(length_size));
    }
    std::string_view line() {
        const std::string_view text = take(rest_.find('\n'));
        take(1);
        return text;
    }
    std::uint64_t spelled_index() {
        std::uint64_t index = 0;
        if (!parse_all(line(), index)) malformed_pickle();
        return index;
    }

    std::string_view rest_;
    std::size_t size_;
    pickle_arena arena_;
    pickle_classes classes_{arena_};
    std::vector<pickled*> stack_;
    std::vector<std::size_t> marks_;
    std::vector<pickled*> memo_;
};

} // namespace stepbind::detail
