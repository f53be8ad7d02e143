#include "../support/checks.hpp"

TEST_CASE("labels follow each system's rules") {
    const auto google = [](std::string key, std::string value) {
        return sb::rule<sb::gcp_labels>::check({{std::move(key), std::move(value)}});
    };
    const auto kubernetes = [](std::string key, std::string value) {
        return sb::rule<sb::kubernetes_labels>::check({{std::move(key), std::move(value)}});
    };
    CHECK(google("v", "1.2") == "label \"v\": the value has \".\"; Google Cloud allows lower-case "
                                "letters, digits, _ and -");
    CHECK(google("env", "Dev").find("has \"D\"") != std::string::npos);
    CHECK(google("équipe", "東京_1") + google("k", "") + google(std::string(63, 'k'), "v") == "");
    for (const char* key : {"1a", "", "Équipe", "a b"}) CHECK(google(key, "v") != "");
    CHECK(google("k", std::string(64, 'v')) != "");
    CHECK(kubernetes("v", "1.2") + kubernetes("env", "Dev") + kubernetes("example.com/app", "") ==
          "");
    for (const char* key : {"-a", "a/", "/a", "A.com/a", "a..b/c", "a/b/c", "é"})
        CHECK(kubernetes(key, "v") != "");
}
