#include "commands/serve/resumption.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "io/matrix_path.hpp"

namespace lusolve::cli {
namespace {

/// A job that succeeded without such a flag would do the same with it.
constexpr std::array lenient_flags{"no-precheck", "allow-ill-conditioned"};

/// The options that a bare entry's report shows, with what they were if not given.
constexpr std::array<std::pair<const char*, const char*>, 3> reported_options{
    {{"pivot", "partial"}, {"precision", "native"}, {"equilibrate", "false"}}};

bool has_options(const JournalEntry& earlier, JournalEntry::Options options) {
    if (earlier.is_bare) {
        const auto agrees = [&](const auto& option) {
            const auto& [key, text] = *options.emplace(option).first;
            return earlier.reported(key) == text;
        };
        return options.contains("factors") || std::ranges::all_of(reported_options, agrees);
    }
    std::erase_if(options, [&](const auto& option) {
        const auto is_it = [&](const char* flag) { return option.first.ends_with(flag); };
        return earlier.status == Status::ok && !earlier.options.contains(option.first) &&
               std::ranges::any_of(lenient_flags, is_it);
    });
    return options == earlier.options;
}

}  // namespace

std::optional<JournalEntry> Resumption::recall(const JournalEntry& wanted, Index line) {
    line_ = line;
    earlier_ = journal_.take(wanted.job);
    return earlier_ && holds(*earlier_, wanted) ? earlier_ : std::nullopt;
}

void Resumption::begin(JournalEntry& wanted) {
    if (earlier_) wanted.replaces = earlier_->mark();
    for (auto& [input, state] : wanted.inputs) {
        if (is_lost_to_a_later_job(input)) {
            throw failure(Status::invalid_input,
                          "{}: a later job replaced it in an earlier run; put the first one back, "
                          "or start a new journal to go on from this one",
                          input);
        }
        state = files_.of_input(input);
    }
}

bool Resumption::holds(const JournalEntry& earlier, const JournalEntry& wanted) {
    if (earlier.is_bare) {
        // Its other outcomes were another solver's. Among them, ill_conditioned has the code of ok.
        if (earlier.reported("status") != "ok") return false;
        // It read every dataset in C's order, which may have been the transpose.
        const auto is_dataset = [](const auto& input) {
            return MatrixPath(input.first).names_dataset();
        };
        if (std::ranges::any_of(wanted.inputs, is_dataset)) return false;
        const auto config = wanted.options.find("config");
        if (config != wanted.options.end() && !is_as_read(earlier, config->second)) return false;
    }
    const auto input_holds = [&](const std::string& input) {
        return is_as_read(earlier, input) || (outline_ && is_lost_to_a_later_job(input));
    };
    const auto output_holds = [&](const std::string& output) {
        return (outline_ && outline_->writes_after(line_, output)) || is_in_place(earlier, output);
    };
    const JournalEntry::Files& outputs = earlier.is_bare ? wanted.outputs : earlier.outputs;
    return has_options(earlier, wanted.options) &&
           std::ranges::all_of(std::views::keys(outputs), output_holds) &&
           std::ranges::all_of(std::views::keys(wanted.inputs), input_holds);
}

bool Resumption::would_repeat(const JournalEntry& earlier, const JournalEntry& wanted) {
    return earlier.job == wanted.job && has_options(earlier, wanted.options) &&
           std::ranges::all_of(std::views::keys(wanted.inputs),
                               [&](const auto& input) { return is_as_read(earlier, input); });
}

bool Resumption::is_in_place(const JournalEntry& entry, const std::string& output) {
    if (entry.is_bare) return is_from_a_bare_run(output) && !was_written_after(entry, output);
    return entry.outputs.contains(output) && files_.is_in(output, entry.outputs.at(output));
}

/// An input that is gone does not make a result wrong. One that is owed is vouched for by its mark.
bool Resumption::is_as_read(const JournalEntry& earlier, const std::string& input) {
    if (time_of(input) == 0 || lineage_.debt_of(input) != nullptr) return true;
    if (!earlier.is_bare) {
        return earlier.inputs.contains(input) && files_.is_in(input, earlier.inputs.at(input));
    }
    if (!is_from_a_bare_run(input)) return false;
    if (lineage_.knows(input)) return true;
    const bool is_newer_than_result =
        is_in_place(earlier, earlier.result) && time_of(input) > time_of(earlier.result);
    return !is_newer_than_result && !was_written_after(earlier, input);
}

/// As where the steps of a list write back to the file that the first one starts from. That is no
/// change to the first step's input, and no input for it either.
bool Resumption::is_lost_to_a_later_job(const std::string& input) {
    const Journal::Write* last = journal_.last_write(input);
    if (last == nullptr || lineage_.knows(input)) return false;
    const bool is_later = earlier_ ? was_written_after(*earlier_, input) &&
                                         (!outline_ || outline_->writes_after(line_, input)) &&
                                         !is_as_read(*earlier_, input)
                                   : outline_ && outline_->has_after(line_, last->request);
    return is_later &&
           (last->state ? files_.is_in(input, *last->state) : is_from_a_bare_run(input));
}

/// By a job that the journal has.
bool Resumption::was_written_after(const JournalEntry& earlier, const std::string& file) const {
    const Journal::Write* last = journal_.last_write(file);
    return last != nullptr && last->place > earlier.place;
}

bool Resumption::is_from_a_bare_run(const std::string& file) const {
    const std::int64_t time = time_of(file);
    return time != 0 && time <= journal_.bare_until();
}

}  // namespace lusolve::cli
