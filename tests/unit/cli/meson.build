unit_sources += files(
  'plan_diff_test.cpp',
  'plan_since_test.cpp',
  'tier_text_test.cpp',
)
