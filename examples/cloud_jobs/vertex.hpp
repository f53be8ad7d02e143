// Running one Vertex AI job to its end.
#pragma once

#include "http.hpp"

#include <stepbind/stepbind.hpp>

#include <nlohmann/json.hpp>

#include <iostream>
#include <set>
#include <thread>

namespace sb = stepbind;
using Json = nlohmann::json;

/// Marks a job as ours, so that a retried step finds it instead of submitting another.
inline constexpr const char* id_label = "stepbind-job-id";

struct Connection {
    std::string endpoint; // Empty for the region's own.
};

inline bool consists_of(std::string_view text, std::string_view punctuation) {
    return !text.empty() && std::all_of(text.begin(), text.end(), [&](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               punctuation.find(c) != punctuation.npos;
    });
}

[[noreturn]] inline void bad_parameter(const std::string& why) {
    throw sb::error(why, sb::exit_code::usage);
}

class Vertex {
public:
    Vertex(sb::context& ctx, Connection connection, sb::secret token, const std::string& region,
           std::chrono::seconds interval)
        : ctx_(ctx), connection_(std::move(connection)), token_(std::move(token)),
          interval_(interval) {
        std::string& endpoint = connection_.endpoint;
        if (endpoint.empty()) endpoint = "https://" + region + "-aiplatform.googleapis.com";
        constexpr std::string_view loopback = "http://127.0.0.1:";
        const bool is_local =
            endpoint.starts_with(loopback) &&
            endpoint.find_first_not_of("0123456789", loopback.size()) == endpoint.npos;
        if (!endpoint.starts_with("https://") && !is_local)
            bad_parameter("the endpoint must use https, or it would expose the token");
    }

    /// Returns the job once it has succeeded, wholly or in part. A stop request cancels it.
    Json run(const std::string& collection, const Json& request) {
        Json job = submit_once(collection, request);
        const std::string name = job.at("name");
        if (!consists_of(name, "/_-"))
            throw std::runtime_error("the service gave a malformed job name");
        std::cerr << "waiting for " << name << '\n';
        try {
            for (int failures = 0; !has_ended(job) && pause(interval_);) {
                const std::optional<Json> polled = try_call(name, std::nullopt, failures);
                failures = polled ? 0 : failures + 1;
                job = polled.value_or(job);
            }
            if (!has_ended(job)) call(name + ":cancel", "{}");
        } catch (const std::exception& cause) {
            throw std::runtime_error(
                cause.what() + (". The job " + name) +
                " still runs; retry this step, or run it with --resume, to wait for it");
        }
        if (!has_ended(job)) throw std::runtime_error("cancelled " + name);
        if (!has_results(job))
            throw std::runtime_error(name + " ended as " + state_of(job) + ": " +
                                     job.value("/error/message"_json_pointer, "no reason given"));
        return job;
    }

private:
    static constexpr int most_attempts = 8;

    static std::string state_of(const Json& job) {
        return job.value("state", "JOB_STATE_PENDING").substr(std::size("JOB_STATE"));
    }
    static bool has_results(const Json& job) { return state_of(job).ends_with("SUCCEEDED"); }
    static bool has_ended(const Json& job) {
        return std::set<std::string>{"SUCCEEDED", "PARTIALLY_SUCCEEDED", "FAILED", "CANCELLED",
                                     "EXPIRED"}
            .contains(state_of(job));
    }

    /// Every page, since one may be empty and yet not the last.
    Json list_all(const std::string& search, const std::string& key) {
        Json all = Json::array();
        std::string next;
        do {
            const Json page =
                call(search + (next.empty() ? "" : "&pageToken=" + escaped(next)), std::nullopt);
            for (const Json& job : page.value(key, Json::array())) all.push_back(job);
            next = page.value("nextPageToken", "");
        } while (!next.empty());
        return all;
    }

    /// A POST whose answer was lost may still have made the job, so each one follows a search.
    Json submit_once(const std::string& collection, const Json& request) {
        const std::string search = collection + "?pageSize=100&filter=labels." + id_label +
                                   "%3D%22" + request["labels"][id_label].get<std::string>() +
                                   "%22";
        std::set<Json> failed_before;
        for (int attempt = 0;; ++attempt) {
            for (const Json& job : list_all(search, collection.substr(collection.rfind('/') + 1))) {
                const bool is_lost =
                    (has_ended(job) && !has_results(job)) || state_of(job) == "CANCELLING";
                if (attempt == 0 && is_lost) failed_before.insert(job.at("name"));
                if (!failed_before.contains(job.at("name"))) return job;
            }
            if (ctx_.stop_requested())
                throw std::runtime_error("stopped before the job was submitted");
            if (std::optional<Json> job = try_call(collection, request.dump(), attempt))
                return *job;
        }
    }

    Json call(const std::string& path, const std::optional<std::string>& body) {
        for (int attempt = 0;; ++attempt)
            if (std::optional<Json> answer = try_call(path, body, attempt)) return *answer;
    }

    /// After a passing failure, waits and returns nothing.
    std::optional<Json> try_call(const std::string& path, const std::optional<std::string>& body,
                                 int attempt) {
        const std::string secret = token();
        Response response = send_request(connection_.endpoint + "/v1/" + path, secret, body);
        for (std::size_t at = 0; (at = response.body.find(secret, at)) != std::string::npos;
             at += 3)
            response.body.replace(at, secret.size(), "***");
        if (response.status == 200) return Json::parse(response.body);
        const bool may_pass = response.status == 0 || response.status == 429 ||
                              response.status >= 500 ||
                              response.status == 401; // The token may be about to be renewed.
        if (!may_pass || attempt + 1 == most_attempts)
            throw std::runtime_error("the service answered " + std::to_string(response.status) +
                                     ": " + response.body.substr(0, 1000));
        const std::chrono::milliseconds wait(250 << attempt);
        // Once stopping, it still waits a little, so that the request to cancel gets through.
        if (!pause(std::max<std::chrono::milliseconds>(response.retry_after, wait)))
            std::this_thread::sleep_for(std::min(wait, std::chrono::milliseconds(1000)));
        return {};
    }

    /// Read for each request, since a job can outlast a token.
    std::string token() const {
        std::string text = token_.renewed().reveal();
        // Anything else could end the header, and start another.
        if (!consists_of(text, "-._~+/="))
            bad_parameter("parameter `token`: it has characters that no access token has");
        return text;
    }

    /// False if a stop was requested.
    bool pause(std::chrono::milliseconds length) {
        const auto end = std::chrono::steady_clock::now() + length;
        do std::this_thread::sleep_for(std::chrono::milliseconds(50));
        while (!ctx_.stop_requested() && std::chrono::steady_clock::now() < end);
        return !ctx_.stop_requested();
    }

    sb::context& ctx_;
    Connection connection_;
    sb::secret token_;
    std::chrono::seconds interval_;
};
