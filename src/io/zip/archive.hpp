#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/bytes.hpp"

/// All that needs libzip. In a build without it, `open_archive` throws an error that says so.
namespace lusolve {

/// Whether this build has libzip.
bool has_zip();

/// A zip file, open for reading.
class Archive {
public:
    virtual ~Archive() = default;

    struct Contents {
        std::shared_ptr<Bytes> bytes;  ///< They may outlive the archive.
        Range place;
    };

    /// Of the file `names[k]`. If that is not compressed, they are the archive's own bytes.
    virtual Contents contents(std::size_t k) = 0;

    std::vector<std::string> names;
};

std::shared_ptr<Archive> open_archive(const InputFile& file, const std::function<void()>& pulse);

}  // namespace lusolve
