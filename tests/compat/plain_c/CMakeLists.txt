# A project of its own, which tests/e2e/test_sdk.py builds against the installed SDK.
cmake_minimum_required(VERSION 3.22)
project(plain LANGUAGES C)

find_package(fabricgate REQUIRED)
fabricgate_add_plugin(plain plain.c)
