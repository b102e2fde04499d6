#include "serve/request.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "io/text.hpp"
#include "serve/job_list.hpp"

namespace lusolve::cli {
namespace {

using SortedJson = nlohmann::json;

std::string option_text(const SortedJson& value) {
    if (value.is_string()) return value.get<std::string>();
    return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

/// Takes each key as the parser meets it, so that a line that breaks off still has its id.
class KeyCollector {
public:
    explicit KeyCollector(Request& request) : request_(request) {}

    /// Returns whether the parser is to keep what it found.
    bool operator()(int depth, SortedJson::parse_event_t event, const SortedJson& found) {
        using enum SortedJson::parse_event_t;
        if (depth == 0 && (event == object_start || event == object_end)) return true;
        if (depth == 0) return refuse("a request must be a JSON object");
        if (depth > 1) return false;
        if (event == key) {
            key_ = found.get<std::string>();
            return seen_.insert(key_).second ||
                   refuse("the request repeats the key " + excerpt(key_));
        }
        if (event != value) {
            return refuse(excerpt(key_) + ": expected one string, number or boolean");
        }
        if (!found.is_null()) take(found);
        return true;
    }

private:
    void take(const SortedJson& value) {
        if (key_ == "id") {
            request_.label.id = value.dump();
        } else if (key_ == "op") {
            request_.label.op = option_text(value);
        } else if (key_ == "name") {
            request_.name = option_text(value);
            if (request_.name.empty()) refuse("name: must not be empty");
        } else {
            request_.options[key_] = option_text(value);
        }
    }

    bool refuse(const std::string& why) {
        if (!request_.mistake) request_.mistake = why;
        return false;
    }

    Request& request_;
    std::string key_;
    std::set<std::string> seen_;
};

}  // namespace

Request parse_request(std::string_view line, Index line_number) {
    Request request{.label = {.line = line_number}};
    try {
        request.canonical = SortedJson::parse(line, KeyCollector(request)).dump();
    } catch (const SortedJson::parse_error& error) {
        request.mistake =
            fmt::format("the request is not valid JSON at byte {}: {}", error.byte, excerpt(line));
    } catch (const SortedJson::out_of_range&) {
        request.mistake = "the request has a number that is out of range: " + excerpt(line);
    }
    if (line.size() > JobList::max_line_bytes) {
        request.mistake =
            fmt::format("the request is longer than {} bytes", JobList::max_line_bytes);
    }
    if (request.mistake) {
        request.canonical = json_string(line);
    } else if (!request.label.op) {
        request.label.op = "solve";
    }
    return request;
}

}  // namespace lusolve::cli
