#include "io/trace.hpp"

#include <array>

#include "comm/protocol/gather.hpp"
#include "io/atomic_file.hpp"
#include "io/report.hpp"

namespace lusolve {
namespace {

constexpr std::array<std::string_view, lanes.size()> lane_names{"lead", "side", "bulk", "load",
                                                                "store"};

/// A slice in a form that can travel: its own name points into its own process.
struct NamedSlice {
    std::array<char, 48> name;
    Timeline::Slice slice;
};

std::vector<NamedSlice> named_slices(const Timeline& timeline) {
    std::vector<NamedSlice> slices;
    for (const Timeline::Slice& slice : timeline.slices()) {
        NamedSlice& named = slices.emplace_back(NamedSlice{{}, slice});
        std::string_view(slice.name).copy(named.name.data(), named.name.size() - 1);
    }
    return slices;
}

/// Perfetto takes these for a kernel's ids: unique across processes, with 0 for the idle task.
std::string ids_of(int rank, Lane lane) {
    const auto process = (rank + 1) * (std::ssize(lanes) + 1);
    return fmt::format(R"("pid":{},"tid":{})", process, process + 1 + static_cast<int>(lane));
}

std::string label(std::string_view what, int rank, Lane lane, std::string_view name) {
    return fmt::format(R"({{"ph":"M","name":"{}",{},"args":{{"name":{}}}}})", what,
                       ids_of(rank, lane), json_string(name));
}

std::string event(int rank, const NamedSlice& named) {
    const Timeline::Slice& slice = named.slice;
    return fmt::format(
        R"({{"ph":"X","name":{},{},"ts":{:.3f},"dur":{:.3f},"args":{{"column":{}}}}})",
        json_string(named.name.data()), ids_of(rank, slice.lane), 1e6 * slice.begin,
        1e6 * (slice.end - slice.begin), slice.column);
}

std::string events_of(int rank, const Roster& roster, const std::vector<NamedSlice>& slices) {
    std::string text = label("process_name", rank, lanes.front(), roster.name(rank));
    for (const Lane lane : lanes) {
        text += ",\n" + label("thread_name", rank, lane, lane_names.at(std::size_t(lane)));
    }
    for (const NamedSlice& slice : slices) text += ",\n" + event(rank, slice);
    return text;
}

}  // namespace

void start_trace(Engine& engine) {
    engine.call(Signature("starting the trace"), [&] { engine.timeline().start(); });
}

void write_trace(Engine& engine, const std::filesystem::path& path) {
    Team& team = engine.team();
    engine.call(Signature("writing the trace"), [&] {
        const auto by_rank = gather_on_first(team, named_slices(engine.timeline()));
        if (team.rank() != 0) return;
        AtomicFile file(path);
        for (int rank = 0; rank < team.size(); ++rank) {
            file.write(rank == 0 ? "{\"traceEvents\":[\n" : ",\n");
            file.write(events_of(rank, team.roster(), by_rank[rank]));
        }
        file.write("\n]}\n");
        file.commit();
    });
}

}  // namespace lusolve
