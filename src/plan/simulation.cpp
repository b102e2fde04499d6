#include "plan/simulation.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>

namespace lusolve::plan {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// One lane's way through its tasks.
struct Cursor {
    enum class State : std::uint8_t { between, meeting, running };

    const Task& task() const { return (*tasks)[done]; }
    bool at_end() const { return done == tasks->size(); }

    const std::vector<Task>* tasks = nullptr;
    std::size_t done = 0;
    State state = State::between;
    double left = 0;   ///< The fraction of the running task.
    double speed = 0;  ///< In tasks a second.
};

struct Player {
    Player(GridShape shape, int rank, const Script& script) : grid(shape, rank) {
        for (const Lane lane : lanes) cursor(lane).tasks = &script.tasks(lane);
        for (const Scope scope : {Scope::row, Scope::column}) {
            met.at(static_cast<std::size_t>(scope)).resize(grid.size(scope));
        }
    }

    Cursor& cursor(Lane lane) { return cursors.at(Script::index_of(lane)); }
    bool is_updating() { return cursor(Lane::bulk).state == Cursor::State::running; }

    /// How many transfers with a peer this rank has reached.
    int& meetings(Scope scope, int peer) {
        return met.at(static_cast<std::size_t>(scope)).at(peer);
    }

    ProcessGrid grid;
    std::array<Cursor, lanes.size()> cursors{};
    std::array<std::vector<int>, 2> met;
    int awaited = 0;  ///< The peers that have yet to reach its transfer. It has one at a time.
    double now = 0;
    double due = never;  ///< When its next task ends.
};

class Simulation {
public:
    Simulation(GridShape shape, const std::vector<Script>& scripts) {
        for (const Script& script : scripts) {
            players_.emplace_back(shape, narrow(std::ssize(players_)), script);
        }
    }

    Course run() {
        for (Player& player : players_) start_tasks(player);
        while (!agenda_.empty()) {
            Player& player = players_[agenda_.begin()->second];
            course_.seconds = player.due;
            end_tasks(player);
            start_tasks(player);
        }
        for (const Player& player : players_) {
            if (!std::ranges::all_of(player.cursors, &Cursor::at_end)) {
                throw std::logic_error("the schedule deadlocks");
            }
        }
        return course_;
    }

private:
    static double end_of(const Player& player, const Cursor& cursor) {
        const bool moves = cursor.state == Cursor::State::running && cursor.speed > 0;
        return moves ? player.now + cursor.left / cursor.speed : never;
    }

    void end_tasks(Player& player) {
        std::array<bool, lanes.size()> ends{};
        std::ranges::transform(player.cursors, ends.begin(), [&](const Cursor& cursor) {
            return end_of(player, cursor) <= player.due;
        });
        catch_up(player);
        for (const Lane lane : lanes) {
            if (!ends.at(Script::index_of(lane))) continue;
            ++player.cursor(lane).done;
            player.cursor(lane).state = Cursor::State::between;
        }
    }

    /// Brings a rank up to the present.
    void catch_up(Player& player) {
        const double passed = course_.seconds - std::exchange(player.now, course_.seconds);
        const double share = passed / double(players_.size());
        const double updating = player.is_updating() ? share : 0;
        course_.updating += updating;
        for (Cursor& cursor : player.cursors) {
            if (cursor.state != Cursor::State::running) continue;
            cursor.left = std::max(cursor.left - passed * cursor.speed, 0.0);
            if (cursor.task().peers.empty()) continue;
            Course::Transfers& transfers = course_.transfers[cursor.task().purpose];
            transfers.seconds += share;
            transfers.hidden += updating;
        }
    }

    void start_tasks(Player& player) {
        while (
            std::ranges::any_of(player.cursors, [&](Cursor& one) { return start(player, one); })) {
        }
        reschedule(player);
    }

    /// Returns whether the lane has moved on.
    bool start(Player& player, Cursor& cursor) {
        if (cursor.state != Cursor::State::between || cursor.at_end()) return false;
        const Task& task = cursor.task();
        if (player.cursor(task.after.lane).done < task.after.tasks) return false;
        cursor.left = 1;
        if (!task.peers.empty()) {
            cursor.state = Cursor::State::meeting;
            arrive(player, task);
        } else if (task.cost.alone > 0) {
            cursor.state = Cursor::State::running;
        } else {
            ++cursor.done;
        }
        return true;
    }

    void arrive(Player& player, const Task& task) {
        const int me = player.grid.position(task.scope);
        for (const int peer : task.peers) {
            Player& other = players_[player.grid.rank_at(task.scope, peer)];
            if (++player.meetings(task.scope, peer) > other.meetings(task.scope, me)) {
                ++player.awaited;
            } else if (--other.awaited == 0) {
                begin_transfer(other);
            }
        }
        if (player.awaited == 0) begin_transfer(player);
    }

    void begin_transfer(Player& player) {
        catch_up(player);
        std::ranges::find(player.cursors, Cursor::State::meeting, &Cursor::state)->state =
            Cursor::State::running;
        reschedule(player);
    }

    /// A transfer that waits for its peers spins, and so takes its toll already.
    void reschedule(Player& player) {
        double spare = 1;
        for (const Lane lane : lanes) {
            Cursor& cursor = player.cursor(lane);
            if (cursor.state == Cursor::State::between) continue;
            const Cost& cost = cursor.task().cost;
            if (lane == Lane::bulk) {
                cursor.speed = std::max(spare, 0.0) / cost.alone;
            } else {
                cursor.speed = 1 / (player.is_updating() ? cost.beside : cost.alone);
                spare -= cost.toll / cost.beside;
            }
        }
        agenda_.erase({player.due, player.grid.rank});
        player.due = never;
        for (const Cursor& cursor : player.cursors) {
            player.due = std::min(player.due, end_of(player, cursor));
        }
        if (player.due < never) agenda_.emplace(player.due, player.grid.rank);
    }

    std::vector<Player> players_;
    std::set<std::pair<double, int>> agenda_;  ///< When, and which rank.
    Course course_;                            ///< Its `seconds` are the present.
};

}  // namespace

Course simulate(GridShape shape, const std::vector<Script>& scripts) {
    return Simulation(shape, scripts).run();
}

}  // namespace lusolve::plan
