add_executable(comm_test ballot_test.cpp host_test.cpp liveness_test.cpp signature_test.cpp)
target_link_libraries(comm_test PRIVATE lusolve_comm GTest::gtest_main)
add_test(NAME comm.protocol COMMAND comm_test)
set_tests_properties(comm.protocol PROPERTIES TIMEOUT 60)

# A measurement, not a test.
add_executable(call_cost call_cost.cpp)
target_link_libraries(call_cost PRIVATE lusolve_comm)
