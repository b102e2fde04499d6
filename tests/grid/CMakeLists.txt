add_executable(arithmetic_test arithmetic_test.cpp)
target_link_libraries(arithmetic_test PRIVATE lusolve_factor GTest::gtest_main)
add_test(NAME arithmetic COMMAND arithmetic_test)
