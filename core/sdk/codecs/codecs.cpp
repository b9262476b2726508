#define FABRICGATE_EXTERN
#include "prebuilt_codecs.hpp"
