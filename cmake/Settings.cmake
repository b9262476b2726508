set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(FABRICGATE_RELEASE)
  add_compile_options(-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection)
  add_link_options(-Wl,-z,relro,-z,now)
elseif(NOT CMAKE_BUILD_TYPE)
  # Hot loops set a higher level in their own folder. -O1 keeps the rest quick to build.
  add_compile_options(-O1)
endif()
# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffunction-sections)
add_link_options(-Wl,--gc-sections)
if(FABRICGATE_WERROR)
  add_compile_options(-Werror)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The build tree has the same layout as an install, so the program finds its files the same way in both.
set(FABRICGATE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(FABRICGATE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/fabricgate/plugins)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/fabricgate SYMBOLIC)
