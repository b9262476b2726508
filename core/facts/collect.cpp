#include "facts/collect.hpp"
