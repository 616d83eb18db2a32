# Built even without the tests: `make run` crawls its demo site.
add_library(test_web STATIC broad_web.cpp demo_site.cpp dns_server.cpp journal.cpp proxy.cpp
                            reply.cpp request.cpp server.cpp site.cpp web.cpp)
target_include_directories(test_web PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_web PUBLIC fmt::fmt Threads::Threads PRIVATE Boost::headers)

add_executable(testweb main.cpp)
target_link_libraries(testweb PRIVATE test_web)
