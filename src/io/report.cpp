#include "io/report.hpp"

#include <nlohmann/json.hpp>

#include "io/json_values.hpp"

namespace lusolve {
namespace {

using Json = nlohmann::ordered_json;

using lusolve::or_null;

Json or_null(const std::optional<LogDeterminant>& determinant) {
    if (!determinant) return {};
    return {{"sign", Json::array({determinant->sign.real(), determinant->sign.imag()})},
            {"log_abs", determinant->log_abs}};
}

Json or_null(const std::optional<std::vector<ErrorBounds>>& columns) {
    if (!columns) return {};
    Json list = Json::array();
    for (const auto& [forward, backward, steps] : *columns) {
        list.push_back({{"forward", forward}, {"backward", backward}, {"steps", steps}});
    }
    return list;
}

std::string_view status_of(const Report& report) {
    const bool warns = report.status == Status::ok && report.ill_conditioned;
    return warns ? "ill_conditioned" : name_of(report.status);
}

std::string text_of(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const Report& report) {
    const Json seconds{
        {"read", report.seconds.read},     {"lock", report.seconds.lock},
        {"factor", report.seconds.factor}, {"condition", report.seconds.condition},
        {"solve", report.seconds.solve},   {"check", report.seconds.check},
        {"write", report.seconds.write},   {"total", report.seconds.total},
    };
    Json versions = Json::object();
    for (const auto& [name, version] : report.versions) versions[name] = version;

    return {
        {"status", status_of(report)},
        {"message", report.message},
        {"n", or_null(report.n)},
        {"nrhs", or_null(report.nrhs)},
        {"type", or_null(report.type)},
        {"backend", or_null(report.backend)},
        {"transport", or_null(report.transport)},
        {"ranks", or_null(report.ranks)},
        {"grid", or_null(report.grid)},
        {"block", or_null(report.block)},
        {"pivot", report.pivot},
        {"fitted", report.fitted},
        {"precision", report.precision},
        {"trans", std::string{static_cast<char>(report.trans)}},
        {"equilibrate", report.equilibrate},
        {"info", or_null(report.info)},
        {"scaled", or_null(report.scaled)},
        {"shuffled", or_null(report.shuffled)},
        {"streamed", or_null(report.streamed)},
        {"digits", or_null(report.digits)},
        {"forward_error", or_null(report.forward_error)},
        {"backward_error", or_null(report.backward_error)},
        {"residual", or_null(report.residual)},
        {"rcond", or_null(report.rcond)},
        {"rcond_is_rough", report.rcond_is_rough},
        {"emulated_share", or_null(report.emulated_share)},
        {"pivot_growth", or_null(report.pivot_growth)},
        {"iterations", or_null(report.iterations)},
        {"fallback", or_null(report.fallback)},
        {"log_determinant", or_null(report.log_determinant)},
        {"error_bounds", or_null(report.error_bounds)},
        {"seconds", seconds},
        {"tflops", or_null(report.tflops)},
        {"traffic",
         {{"factor", traffic_json(report.factor_traffic)},
          {"solve", traffic_json(report.solve_traffic)}}},
        {"versions", versions},
    };
}

}  // namespace

std::string to_json(const Report& report) {
    return text_of(json_of(report), 2) + '\n';
}

std::string to_json_line(const RequestLabel& label, const Report& report) {
    Json whole{{"id", Json::parse(label.id)}, {"op", or_null(label.op)}, {"line", label.line}};
    whole.update(json_of(report));
    return text_of(whole);
}

std::string json_string(std::string_view text) {
    return text_of(text);
}

}  // namespace lusolve
