#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commands/serve/request.hpp"
#include "job/kept_factors.hpp"

namespace lusolve::cli {

/// Factors that have a name.
struct Named {
    Request request;
    std::map<std::string, std::string> options;  ///< As `Job::options`.
    std::string fingerprint;
    std::shared_ptr<const KeptFactors> factors;  ///< Null if only an earlier run made them.
    std::optional<Error> lost;                   ///< Why they cannot be made again.
};

/// Kept factors by their names. No call walks through those that it does not return.
class KeptNames {
public:
    /// Under the name in its request, which must be free.
    void keep(Named named);
    void free(const std::string& name);

    /// Null if the name is free.
    Named* find(const std::string& name);

    /// A name that is also a path of `file`, or an empty one. Hosts may differ in this.
    std::string hiding(const std::filesystem::path& file) const;

    /// The names under which a request that was refused may have been meant to keep factors.
    std::vector<std::string> meant_by(const Request& request) const;

private:
    struct Entry {
        Named named;
        std::string file;  ///< The name as a resolved path.
    };

    std::vector<std::string> standing_in(std::string_view text) const;

    std::map<std::string, Entry, std::less<>> by_name_;
    std::set<std::pair<std::string, std::string>> by_file_;  ///< Each file with its name.
};

}  // namespace lusolve::cli
