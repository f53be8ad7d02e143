#include "checks.hpp"

#include <cstdlib>
#include <sstream>

namespace support {

std::string failure_of(sb::detail::function_ref<void()> action) {
    try {
        action();
    } catch (const sb::error& cause) {
        return std::to_string(static_cast<int>(cause.code())) + ": " + cause.what();
    }
    return "nothing was thrown";
}

scratch_folder::scratch_folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "stepbind-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no scratch folder");
    folder = pattern;
}

scratch_folder::~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
}

void scratch_folder::write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << content;
}

std::string scratch_folder::read(const std::string& name) const {
    if (!has(name)) throw std::runtime_error("there is no file " + name);
    std::ostringstream content;
    content << std::ifstream(folder / name).rdbuf();
    return content.str();
}

bool scratch_folder::has(const std::string& name) const {
    return std::filesystem::exists(folder / name);
}

} // namespace support
