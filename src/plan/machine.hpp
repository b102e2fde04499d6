#pragma once

#include <map>
#include <string>

#include "grid/scalar.hpp"
#include "plan/rates.hpp"

namespace lusolve::plan {

/// A kind of GPU, as measured.
struct Card {
    std::string name;
    double memory = 0;    ///< Bytes that are free once lusolve has started on it.
    double overhead = 0;  ///< Bytes that the driver and the libraries hold by then.
    double copy_bytes_per_second = 0;
    std::map<ScalarType, Rates> rates;
};

/// How GPUs are connected, as stated. Speeds are in bytes a second for one GPU, in each direction.
struct Links {
    int gpus_per_host = 1;
    double within_host = 0;
    double between_hosts = 0;
    double latency = 0;  ///< Of a transfer, in seconds.
    double share = 0;    ///< The part of a GPU that a large transfer takes from the update.
    double memory = 0;   ///< Bytes that NCCL holds on each GPU.
};

/// What streaming has to work with.
struct Host {
    double memory = 0;   ///< Bytes that are free on each. With 0, nothing is streamed.
    double link = 25e9;  ///< Bytes a second to each GPU, and back at the same time.
};

struct Machine {
    Card card;
    Links links;
    Host host{};
};

}  // namespace lusolve::plan
