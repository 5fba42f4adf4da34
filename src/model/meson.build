sources = files(
  'decision.cpp',
  'factory.cpp',
  'job_share.cpp',
  'pool.cpp',
  'publish_result.cpp',
  'queue.cpp',
  'reason.cpp',
  'stated_size.cpp',
)
