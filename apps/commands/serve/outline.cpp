#include "commands/serve/outline.hpp"

#include "commands/serve/job.hpp"
#include "io/matrix_path.hpp"

namespace lusolve::cli {
namespace {

Index last_line_of(const std::string& key, const std::map<std::string, Index>& lines) {
    const auto found = lines.find(key);
    return found == lines.end() ? 0 : found->second;
}

}  // namespace

Outline::Outline(Session& session, const std::filesystem::path& list, const Pulse& pulse) {
    JobList lines(list);
    for (std::string text; !(text = lines.next(pulse)).empty();) {
        const Request request = parse_request(text, lines.line_number());
        requests_[request.canonical] = lines.line_number();
        for (const std::filesystem::path& file : Job(session, request).outputs()) {
            outputs_[MatrixPath(file).resolved()] = lines.line_number();
        }
    }
}

bool Outline::writes_after(Index line, const std::filesystem::path& file) const {
    return last_line_of(MatrixPath(file).resolved(), outputs_) > line;
}

bool Outline::has_after(Index line, const std::string& request) const {
    return last_line_of(request, requests_) > line;
}

}  // namespace lusolve::cli
