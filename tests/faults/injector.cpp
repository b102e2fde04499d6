#include "faults/injector.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

#include "comm/protocol/mpi_check.hpp"
#include "device/host/host_queue.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

constexpr std::array site_names{"transfer", "kernel", "allocation", "setup",
                                "message",  "gap",    "abort",      "report"};
constexpr std::array kind_names{"error",    "late_error", "bad_alloc", "foreign",  "no_memory",
                                "signal",   "delay",      "stall",     "deadlock", "leave",
                                "finalize", "stop",       "late_stop", "kill"};

Injector* armed = nullptr;

template <class Enum, class Names>
Enum named(const Names& names, const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw failure(Status::invalid_input, "no kind or site '{}'", name);
    return static_cast<Enum>(found - names.begin());
}

/// Heartbeats are no points: their number depends on the clock.
bool is_point(const void* bytes, int tag) {
    if (tag != control_tag) return tag == data_tag;
    Note::Header head;
    std::memcpy(&head, bytes, sizeof head);
    return head.kind != Note::Kind::heartbeat;
}

void stop_after(double seconds) {
    sleep_for(seconds);
    static_cast<void>(std::raise(SIGSTOP));
}

}  // namespace

std::string_view name_of(Site site) {
    return site_names.at(static_cast<std::size_t>(site));
}

std::string Fault::text() const {
    return fmt::format("{} {} {} {} {}", kind_names.at(static_cast<std::size_t>(kind)),
                       name_of(site), rank, point, seconds);
}

Fault Fault::parse(const std::string& text) {
    std::istringstream in(text);
    std::string kind;
    std::string site;
    Fault fault{};
    if (!(in >> kind >> site >> fault.rank >> fault.point >> fault.seconds)) {
        throw failure(Status::invalid_input, "'{}' is not KIND SITE RANK POINT SECONDS", text);
    }
    fault.kind = named<Kind>(kind_names, kind);
    fault.site = named<Site>(site_names, site);
    return fault;
}

Error injected_error(Site site) {
    return failure(Status::resource, "injected {} error", name_of(site));
}

void sleep_for(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

double host_clock() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now.time_since_epoch()).count();
}

Injector::~Injector() {
    if (armed == this) armed = nullptr;
}

void Injector::arm(const Faults& faults) {
    faults_ = faults;
    std::erase_if(faults_, [](const Fault& fault) { return fault.rank != world_rank(); });
    for (std::atomic<Index>& count : passed_) count = 0;
    signal = 0;
    armed = this;
}

const Fault* Injector::pass(Site site, Queue* queue) {
    const Index point = passed_.at(static_cast<std::size_t>(site))++;
    for (const Fault& fault : faults_) {
        if (fault.site != site || fault.point != point) continue;
        before_strike();
        if (!strike(fault, queue)) return &fault;
    }
    return nullptr;
}

/// Returns false for a fault that only a wrapper can carry out.
bool Injector::strike(const Fault& fault, Queue* queue) {
    const auto as_kernel = [&](const std::function<void()>& work) {
        queue != nullptr && !on_gpu() ? HostQueue::from(*queue).run(work) : work();
    };
    switch (fault.kind) {
        case Kind::error:
            if (fault.site == Site::message) return false;
            throw injected_error(fault.site);
        case Kind::bad_alloc: throw std::bad_alloc();
        case Kind::foreign: throw Index{fault.point};
        case Kind::late_error:
            if (fault.site != Site::kernel) return false;
            as_kernel([] { throw injected_error(Site::kernel); });
            return true;
        case Kind::signal: signal = SIGTERM; return true;
        case Kind::delay: as_kernel([seconds = fault.seconds] { sleep_for(seconds); }); return true;
        case Kind::finalize: MPI_Finalize(); throw Leaving{};
        case Kind::leave: throw Leaving{};
        case Kind::stop: stop_after(0); return true;
        case Kind::late_stop: std::thread(stop_after, fault.seconds).detach(); return true;
        case Kind::kill: return std::raise(SIGKILL) == 0;
        default: return false;
    }
}

namespace {

bool fails_to_send(const void* message, int tag) {
    return armed != nullptr && is_point(message, tag) && armed->pass(Site::message) != nullptr;
}

}  // namespace
}  // namespace lusolve::testing

// These wrap MPI's own, through its profiling interface.
extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm, MPI_Request* request) {
    if (lusolve::testing::fails_to_send(buf, tag)) return MPI_ERR_OTHER;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

extern "C" int MPI_Issend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                          MPI_Comm comm, MPI_Request* request) {
    if (lusolve::testing::fails_to_send(buf, tag)) return MPI_ERR_OTHER;
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}
