core_sources += files(
  'jwt.cpp',
  'pilot_token.cpp',
  'wallet.cpp',
)
