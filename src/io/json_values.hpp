#pragma once

#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "grid/volume.hpp"

namespace lusolve {

template <class Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
    return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

/// A list by rank for each count, or null for no ranks.
inline nlohmann::ordered_json traffic_json(const std::vector<Volume>& by_rank) {
    nlohmann::ordered_json lists;
    for (const Volume& volume : by_rank) {
        lists["bytes_sent"].push_back(volume.bytes_sent);
        lists["bytes_received"].push_back(volume.bytes_received);
        lists["collectives"].push_back(volume.collectives);
        lists["bytes_loaded"].push_back(volume.bytes_loaded);
        lists["bytes_stored"].push_back(volume.bytes_stored);
    }
    return lists;
}

}  // namespace lusolve
