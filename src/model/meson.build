sources = files(
  'decision.cpp',
  'factory.cpp',
  'failure.cpp',
  'job_share.cpp',
  'plan.cpp',
  'policy_memory.cpp',
  'pool.cpp',
  'publish_result.cpp',
  'queue.cpp',
  'stated_size.cpp',
)
