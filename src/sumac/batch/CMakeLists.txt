add_library(sumac_batch STATIC
  batch.cpp console.cpp destination.cpp evaluator.cpp input_watch.cpp item_graph.cpp items.cpp job.cpp kept_pipes.cpp
  job_identity.cpp listing.cpp pairing.cpp result_file.cpp result_parts.cpp sink.cpp)
target_link_libraries(sumac_batch PUBLIC sumac_engine sumac_ops PRIVATE TBB::tbb)
