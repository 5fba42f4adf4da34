unit_sources += files(
  '../../planner/frontend.cpp',
  '../../planner/snapshots.cpp',
  'allotment_test.cpp',
  'closed_loop_test.cpp',
  'matching_test.cpp',
  'matchmaking_test.cpp',
  'packing_test.cpp',
  'planner_test.cpp',
  'reasons_test.cpp',
  'supply_test.cpp',
  'tier_terms_test.cpp',
)
