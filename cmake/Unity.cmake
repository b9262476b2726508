# Most of a file's compile time goes to the headers and templates that every file shares. So each target compiles as one
# translation unit, and file-local names must be unique within a folder. -DCMAKE_UNITY_BUILD=OFF compiles file by file.
option(CMAKE_UNITY_BUILD "Compile each target as one translation unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
