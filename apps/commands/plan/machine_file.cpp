#include "commands/plan/machine_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/toml_file.hpp"
#include "cli/values.hpp"
#include "io/report.hpp"
#include "io/text.hpp"

namespace lusolve::plan {
namespace {

constexpr double micro = 1e-6;
constexpr double giga = 1e9;

struct CurveKey {
    std::string_view name;
    Curve Rates::*curve;
    std::string_view meaning;
    bool is_optional = false;
};

constexpr std::array curve_keys{
    CurveKey{"products", &Rates::products, "for 10^9 entries of C, by depth"},
    CurveKey{"emulated", &Rates::emulated, "the same on the tensor cores", true},
    CurveKey{"panels", &Rates::panels, "for a column, by rows"},
    CurveKey{"triangles", &Rates::triangles, "for a row, by columns"},
    CurveKey{"swaps", &Rates::swaps, "for one of a few rows, by columns"},
    CurveKey{"shuffles", &Rates::shuffles, "for a column, by rows"},
};

/// A table whose mistakes are refused with their lines.
class Fields {
public:
    Fields(const std::filesystem::path& file, const toml::table& table)
        : file_(file), table_(table) {}

    bool has(std::string_view key) const { return table_.contains(key); }

    const toml::node& node(std::string_view key) {
        if (const toml::node* found = table_.get(key)) return *found;
        throw error(table_, fmt::format("the key {} is missing", excerpt(key)));
    }

    std::string text(std::string_view key) {
        if (const auto found = node(key).value<std::string>()) return *found;
        throw error(node(key), fmt::format("{}: expected a string", key));
    }

    /// Starts from the file's folder.
    std::filesystem::path path(std::string_view key) { return file_.parent_path() / text(key); }

    double number(std::string_view key, double least, double most) {
        return number_in(node(key), key, least, most);
    }

    int count(std::string_view key) {
        const double found = number(key, 1, 1e6);
        if (found == std::floor(found)) return int(found);
        throw error(node(key), fmt::format("{}: expected a whole number, not {}", key, found));
    }

    double bytes(std::string_view key) {
        const std::string size = text(key);
        try {
            return cli::read_bytes(size);
        } catch (const Error& cause) {
            throw error(node(key), fmt::format("{}: {}", key, cause.what()));
        }
    }

    Fields table(std::string_view key) {
        if (const toml::table* found = node(key).as_table()) return {file_, *found};
        throw error(node(key), fmt::format("{}: expected a table", key));
    }

    Curve curve(std::string_view key) {
        const auto malformed = [&](const toml::node& where) {
            return error(where,
                         fmt::format("{}: expected a list of [size, alone, beside, toll]", key));
        };
        const toml::array* rows = node(key).as_array();
        if (rows == nullptr || rows->empty()) throw malformed(node(key));
        Curve found;
        for (const toml::node& row : *rows) {
            const toml::array* four = row.as_array();
            if (four == nullptr || four->size() != 4) throw malformed(row);
            const auto entry = [&](int i, double least) {
                return number_in((*four)[i], key, least, 1e12);
            };
            const double size = entry(0, found.points.empty() ? 1 : found.points.back().size + 1);
            found.points.push_back(
                {size, Cost{entry(1, 1e-9), entry(2, 1e-9), entry(3, 0)} * micro});
        }
        return found;
    }

    void allow_only(const std::vector<std::string>& known) const {
        for (const auto& [key, value] : table_) {
            if (std::ranges::count(known, key.str()) > 0) continue;
            throw error(value,
                        "unknown key " + excerpt(key.str()) + did_you_mean(key.str(), known));
        }
    }

private:
    Error error(const toml::node& where, std::string_view cause) const {
        return failure(Status::invalid_input, "{}: {}", cli::place_of(file_, where.source()),
                       cause);
    }

    double number_in(const toml::node& value, std::string_view key, double least,
                     double most) const {
        const double found = value.is_number() ? value.value_or(std::nan("")) : std::nan("");
        if (found >= least && found <= most) return found;
        throw error(value,
                    fmt::format("{}: expected a number from {:g} to {:g}", key, least, most));
    }

    const std::filesystem::path& file_;
    const toml::table& table_;
};

Card read_card(const std::filesystem::path& path) {
    const toml::table table = cli::read_toml(path);
    Fields fields(path, table);
    fields.allow_only({"name", "memory", "overhead", "copy_gb_per_s", "s", "d", "c", "z"});
    std::vector<std::string> curves(curve_keys.size());
    std::ranges::transform(curve_keys, curves.begin(), &CurveKey::name);
    Card card{fields.text("name"), fields.bytes("memory"), fields.bytes("overhead"),
              fields.number("copy_gb_per_s", 1e-3, 1e9) * giga};
    for (const ScalarType type : {ScalarType::s, ScalarType::d, ScalarType::c, ScalarType::z}) {
        const std::string letter{letter_of(type)};
        if (!fields.has(letter)) continue;
        Fields kernels = fields.table(letter);
        kernels.allow_only(curves);
        for (const CurveKey& key : curve_keys) {
            if (key.is_optional && !kernels.has(key.name)) continue;
            card.rates[type].*key.curve = kernels.curve(key.name);
        }
    }
    return card;
}

}  // namespace

Machine read_machine(const std::filesystem::path& path) {
    const toml::table table = cli::read_toml(path);
    Fields fields(path, table);
    fields.allow_only({"gpu", "gpus_per_host", "within_host_gb_per_s", "between_hosts_gb_per_s",
                       "latency_us", "transfer_share", "nccl_memory", "host_memory",
                       "host_link_gb_per_s"});
    const std::filesystem::path card = fields.path("gpu");
    const Links links{fields.count("gpus_per_host"),
                      fields.number("within_host_gb_per_s", 1e-3, 1e9) * giga,
                      fields.number("between_hosts_gb_per_s", 1e-3, 1e9) * giga,
                      fields.number("latency_us", 1e-3, 1e9) * micro,
                      fields.number("transfer_share", 0, 1),
                      fields.bytes("nccl_memory")};
    Host host;
    if (fields.has("host_memory")) host.memory = fields.bytes("host_memory");
    if (fields.has("host_link_gb_per_s")) {
        host.link = fields.number("host_link_gb_per_s", 1e-3, 1e9) * giga;
    }
    return {read_card(card), links, host};
}

std::filesystem::path card_file_of(const std::filesystem::path& machine) {
    const toml::table table = cli::read_toml(machine);
    return Fields(machine, table).path("gpu");
}

std::string to_toml(const Card& card) {
    std::string text = fmt::format(
        "# Measured by `lusolve rates`. A point is [size, alone, beside an update, toll on that "
        "update],\n"
        "# with the times in microseconds.\n"
        "name = {}\nmemory = \"{:.0f}M\"\noverhead = \"{:.0f}M\"\ncopy_gb_per_s = {:.1f}\n",
        json_string(card.name), std::floor(card.memory / MiB), std::max(card.overhead / MiB, 1.0),
        card.copy_bytes_per_second / giga);
    for (const auto& [type, rates] : card.rates) {
        text += fmt::format("\n[{}]\n", letter_of(type));
        for (const CurveKey& key : curve_keys) {
            if ((rates.*key.curve).points.empty()) continue;
            text += fmt::format("{} = [  # {}\n", key.name, key.meaning);
            for (const auto& [size, cost] : (rates.*key.curve).points) {
                text += fmt::format("  [{:.0f}, {:.5g}, {:.5g}, {:.5g}],\n", size,
                                    cost.alone / micro, cost.beside / micro, cost.toll / micro);
            }
            text += "]\n";
        }
    }
    return text;
}

}  // namespace lusolve::plan
