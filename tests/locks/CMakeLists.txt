add_library(lock_meter MODULE meter.cpp)
target_link_libraries(lock_meter PRIVATE ${CMAKE_DL_LIBS})
