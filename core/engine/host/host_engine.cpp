#include "engine/host/host_engine.hpp"
