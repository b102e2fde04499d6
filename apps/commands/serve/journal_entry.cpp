#include "commands/serve/journal_entry.hpp"

#include <nlohmann/json.hpp>

#include "io/report.hpp"

namespace lusolve::cli {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string hex(std::uint64_t number) {
    return fmt::format("{:016x}", number);
}

std::uint64_t from_hex(const OrderedJson& text) {
    return std::stoull(text.get<std::string>(), nullptr, 16);
}

OrderedJson json_of(const JournalEntry::Files& files) {
    OrderedJson json = OrderedJson::object();
    for (const auto& [path, state] : files) json[path] = {hex(state.checksum), hex(state.metadata)};
    return json;
}

JournalEntry::Files files_from(const OrderedJson& json) {
    JournalEntry::Files files;
    for (const auto& [path, state] : json.items()) {
        files[path] = {from_hex(state.at(0)), from_hex(state.at(1))};
    }
    return files;
}

}  // namespace

std::string JournalEntry::line() const {
    OrderedJson json{{"job", OrderedJson::parse(job)}};
    if (!is_bare) {
        json["options"] = options;
        json["inputs"] = json_of(inputs);
        json["outputs"] = json_of(outputs);
    }
    if (replaces != 0) json["replaces"] = hex(replaces);
    if (bare_until != 0) json["bare_until"] = hex(bare_until);
    json["fingerprint"] = fingerprint;
    json["output"] = output;
    json["older"] = older;
    json["result"] = result;
    json["code"] = static_cast<int>(status);
    json["report"] = OrderedJson::parse(report);
    return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

std::string JournalEntry::request() const {
    return OrderedJson::parse(job).value("request", OrderedJson()).dump();
}

std::string JournalEntry::reported(const std::string& key) const {
    const OrderedJson value = OrderedJson::parse(report).value(key, OrderedJson());
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string JournalEntry::replay(std::optional<Index> line) const {
    OrderedJson marked = OrderedJson::parse(report);
    if (line) marked["line"] = *line;
    marked["replayed"] = true;
    return marked.dump();
}

std::size_t JournalEntry::mark() const {
    return std::hash<std::string>()(report);
}

std::optional<JournalEntry> JournalEntry::from(std::string_view line) try {
    OrderedJson found = OrderedJson::parse(line);
    found.at("job").erase("--output");  // in a bare entry, who had written that before
    JournalEntry entry{.job = found["job"].dump(),
                       .replaces = from_hex(found.value("replaces", "0")),
                       .fingerprint = found.at("fingerprint"),
                       .output = found.at("output"),
                       .older = found.at("older"),
                       .result = found.value("result", ""),
                       .status = static_cast<Status>(found.at("code").get<std::uint8_t>()),
                       .report = found.at("report").dump(),
                       .is_bare = !found.contains("options"),
                       .bare_until = std::int64_t(from_hex(found.value("bare_until", "0")))};
    if (!entry.is_bare) {
        entry.options = found["options"].get<Options>();
        entry.inputs = files_from(found.at("inputs"));
        entry.outputs = files_from(found.at("outputs"));
    }
    if (name_of(entry.status) == "unknown" || !found["report"].at("message").is_string()) return {};
    return entry;
} catch (const OrderedJson::exception&) {
    return {};
} catch (const std::logic_error&) {  // from a number
    return {};
}

}  // namespace lusolve::cli
