#include "lusolve/lusolve.hpp"
