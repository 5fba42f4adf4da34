unit_sources += files('heartbeat_ad_test.cpp', 'sent_ads_test.cpp')
