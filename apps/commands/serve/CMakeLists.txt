lusolve_library(serve
  SOURCES
    file_state.cpp job.cpp job_list.cpp journal.cpp journal_entry.cpp kept_names.cpp lineage.cpp
    outline.cpp request.cpp resumption.cpp serve_command.cpp service.cpp
  USES lusolve_jobs)
