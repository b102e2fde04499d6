#include "commands/serve/request.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "commands/serve/job_list.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

using SortedJson = nlohmann::json;

std::string option_text(const SortedJson& value) {
    if (value.is_string()) return value.get<std::string>();
    return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

/// A piece of a line as JSON would read it between quotes, or else as it stands.
std::string unescaped(std::string_view piece) {
    const SortedJson text = SortedJson::parse(fmt::format(R"("{}")", piece), nullptr, false);
    return text.is_string() ? text.get<std::string>() : std::string(piece);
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
            return seen_.insert(dashed(key_)).second ||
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
            if (value.is_number_float() && std::abs(value.get<double>()) >= 0x1p63) {
                refuse("id: a number this large would lose digits; put it in quotes");
                return;
            }
            request_.label.id = value.dump();
        } else if (key_ == "op") {
            const std::string op = option_text(value);
            request_.label.op = value_in(operations, op).value_or(op);
        } else if (key_ == "name") {
            request_.name = option_text(value);
            if (request_.name.empty()) refuse("name: must not be empty");
        } else {
            request_.options[key_] = option_text(value);
            if (!value.is_string()) request_.unquoted.insert(key_);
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

std::vector<std::string> Request::words() const {
    constexpr std::string_view punctuation = "{}[]:,= \t";
    const char quote = text.find('"') == std::string::npos ? '\'' : '"';
    std::vector<std::string> found;
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
        while (end < text.size() && text[end] != quote) end += text[end] == '\\' ? 2 : 1;
        std::string_view piece = std::string_view(text).substr(begin, end - begin);
        piece = piece.substr(0, piece.find_last_not_of(punctuation) + 1);
        if (piece.empty()) continue;
        found.push_back(unescaped(piece.substr(piece.find_first_not_of(punctuation))));
    }
    return found;
}

std::vector<std::filesystem::path> Request::outputs_meant() const {
    const std::vector<std::string> all = words();
    std::vector<std::filesystem::path> outputs;
    for (std::size_t next = 1; next < all.size(); ++next) {
        const std::string key = lowercase(all[next - 1]);
        const auto begins = [&](const char* letters) { return key.starts_with(letters); };
        if (key == "o" || std::ranges::any_of(std::array{"ou", "ot", "-o", "--o"}, begins)) {
            outputs.emplace_back(all[next]);
        }
    }
    return outputs;
}

bool Request::is_echo() const {
    if (!text.starts_with('{')) return text.find("lusolve: warning: ") != std::string::npos;
    return std::ranges::all_of(std::array{"line", "status", "message", "rcond_is_rough"},
                               [&](const char* key) { return options.contains(key); });
}

Request parse_request(std::string_view line, Index line_number) {
    Request request{.label = {.line = line_number}, .text = std::string(line)};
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
