unit_sources += files('sent_ads_test.cpp')
