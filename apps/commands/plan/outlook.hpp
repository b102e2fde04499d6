#pragma once

#include <optional>
#include <string>

#include "plan/fit.hpp"
#include "plan/projection.hpp"

namespace lusolve::cli {

inline constexpr int most_gpus = 1024;

struct Speed {
    plan::Projection projection;
    double tflops = 0;
    double efficiency = 0;  ///< A GPU's rate, over that of a lone one whose memory is full.
};

/// The largest orders that the GPUs hold.
struct Limits {
    Index usual = 0;                ///< With the defaults for what the user left open.
    plan::Job fitted;               ///< With any choice for those.
    std::optional<Index> mixed;     ///< In mixed precision, if that was asked for.
    std::optional<Index> streamed;  ///< From host memory, if that allows more.
};

/// What `plan` finds.
struct Outlook {
    bool fits = false;
    plan::Job job;  ///< If it does not fit, with the choices that come nearest.
    plan::Concessions concessions;
    std::string fallback;  ///< Why it would not run in mixed precision.

    plan::Footprint footprint;
    double overhead = 0;   ///< Bytes of the driver, the libraries and NCCL.
    double needed = 0;     ///< The least --memory for these choices.
    double available = 0;  ///< For each rank.
    Limits limits;

    std::optional<int> least_gpus;  ///< That hold A, if these do not, up to `most_gpus`.
    std::optional<Speed> speed;     ///< For a job that fits, unless it is too long to rehearse.
};

/// Of a job that fits.
std::string text_of(const Outlook& outlook, const plan::Card& card);

/// Of one that does not: what it lacks, and what would do.
Error refusal_of(const Outlook& outlook);

std::string json_of(const Outlook& outlook);

}  // namespace lusolve::cli
