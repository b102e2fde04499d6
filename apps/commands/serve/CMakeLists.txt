lusolve_library(serve
  SOURCES
    job.cpp job_list.cpp journal.cpp kept_names.cpp lineage.cpp request.cpp serve_command.cpp
    service.cpp
  USES lusolve_jobs)
