core_sources += files(
  'expiry.cpp',
  'exposure.cpp',
  'ids.cpp',
  'jwt.cpp',
  'material.cpp',
  'method.cpp',
  'pilot_token.cpp',
  'renewer.cpp',
  'scitoken_mint.cpp',
  'shares.cpp',
  'wallet.cpp',
  'x509.cpp',
)
