# The Secret's shape. Make it from files, and again to rotate one; the pods follow without a restart:
#   kubectl create secret generic glidepath --from-file=pool.token --from-file=factory.token \
#     --from-file=pilot.scitoken --from-file=FRONTEND --dry-run=client -o yaml | kubectl apply -f -
apiVersion: v1
kind: Secret
metadata:
  name: glidepath
stringData:
  pool.token: an IDTOKEN for the pool
  factory.token: an IDTOKEN for the Factory
  pilot.scitoken: a SciToken for the sites
  FRONTEND: the signing key for the pilots' tokens
