cmake_minimum_required(VERSION 4.4)
project(example LANGUAGES CXX)

find_package(bloomcrawl REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE bloomcrawl::dedup)
