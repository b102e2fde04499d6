lusolve_library(comm
  SOURCES backend.cpp ballot.cpp context.cpp control.cpp entry.cpp last_resort.cpp liveness.cpp
          mailbox.cpp matrix.cpp mpi_channel.cpp placement.cpp signature.cpp team.cpp transport.cpp no_cuda.cpp
  USES lusolve_device MPI::MPI_CXX Threads::Threads)
