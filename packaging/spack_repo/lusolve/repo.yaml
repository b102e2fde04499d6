repo:
  namespace: lusolve
  api: v2.0
