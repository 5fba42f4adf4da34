sources = files(
  'ad_text.cpp',
  'advertise.cpp',
  'cipher.cpp',
  'factory_collector.cpp',
  'heartbeat_ad.cpp',
  'heartbeats.cpp',
  'id_warnings.cpp',
  'lease_watch.cpp',
  'monitoring.cpp',
  'request_split.cpp',
  'requests.cpp',
  'sent_ads.cpp',
  'statistics.cpp',
)
subdir('credentials')
subdir('stage')
