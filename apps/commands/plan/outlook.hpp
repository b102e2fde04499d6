#pragma once

#include <optional>
#include <string>

#include "plan/projection.hpp"

namespace lusolve::cli {

struct Speed {
    plan::Projection projection;
    double tflops = 0;
    double efficiency = 0;  ///< A GPU's rate, over that of a lone one whose memory is full.
};

/// What `plan` finds.
struct Outlook {
    plan::Job job;
    plan::Footprint footprint;
    double overhead = 0;  ///< Bytes of the driver, the libraries and NCCL.
    Index largest_n = 0;
    std::optional<Speed> speed;  ///< Empty for a job that is too long to rehearse.
};

std::string text_of(const Outlook& outlook, const plan::Card& card);
std::string json_of(const Outlook& outlook);

}  // namespace lusolve::cli
