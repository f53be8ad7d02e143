// One HTTP request with a JSON body, through libcurl.
#pragma once

#include <curl/curl.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

struct Response {
    long status = 0; // 0 if no answer came; `body` then says why.
    std::string body;
    std::chrono::seconds retry_after{0};
};

/// A POST if there is a `body`, else a GET. Redirects are not followed, so the token stays put.
inline Response send_request(const std::string& url, const std::string& token,
                             const std::optional<std::string>& body) {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    if (curl == nullptr) throw std::runtime_error("libcurl could not start");
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(curl_slist_append(nullptr, ("Authorization: Bearer " + token).c_str()),
                          "Content-Type: application/json"),
        curl_slist_free_all);
    const curl_write_callback collect = [](char* data, std::size_t, std::size_t size, void* into) {
        static_cast<std::string*>(into)->append(data, size);
        return size;
    };

    Response response;
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &response.body);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 60L);
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
    if (url.starts_with("http://")) curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    if (body) curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body->c_str());
    if (const CURLcode fault = curl_easy_perform(curl.get()); fault != CURLE_OK)
        return {0, curl_easy_strerror(fault)};

    curl_off_t wait = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &wait);
    response.retry_after = std::chrono::seconds(wait);
    return response;
}

/// For a URL's query.
inline std::string escaped(const std::string& text) {
    const std::unique_ptr<char, void (*)(void*)> made(
        curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
    if (made == nullptr) throw std::bad_alloc();
    return made.get();
}
