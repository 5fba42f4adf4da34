# Fill in your names and your image, and make the Secret as secret.example.yaml says.
apiVersion: v1
kind: ConfigMap
metadata:
  name: glidepath
data:
  glidepath.yaml: |
    name: myvo
    ha:
      instances: [glidepath-0.glidepath, glidepath-1.glidepath] # pod.service, by which they reach each other
    pool:
      collectors: [cm.example.org]
      schedds: all
      token_dir: tokens/pool
      trust_domain: example.org
      pilot_signing_key: keys/FRONTEND
    factories:
      - collector: factory.example.org
        identity: gfactory@factory.example.org
        my_identity: myvo@factory.example.org
        token_dir: tokens/factory
    credentials:
      - {type: scitoken, name: pilot, file: tokens/pilot.scitoken, trust_domain: grid}
    stage:
      url: http://frontend.example.org:8319/stage # the address of the Service glidepath-stage
      listen: 0.0.0.0:8319
    attrs:
      SLOTS_LAYOUT: {value: partitionable, parameter: false}
    monitor:
      listen: 0.0.0.0:9319
    groups:
      main:
        jobs: JobUniverse == 5
        entries: stringListMember("MYVO", GLIDEIN_Supported_VOs)
---
# A StatefulSet gives each pod its own volume, and keeps the host name that tells it which instance it is.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: glidepath
spec:
  replicas: 2
  serviceName: glidepath
  # Otherwise a pod that is not ready holds back the update that would mend it.
  podManagementPolicy: Parallel
  # One pod at a time, and the second only once the first is ready again.
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app.kubernetes.io/name: glidepath}
  template:
    metadata:
      labels: {app.kubernetes.io/name: glidepath}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: glidepath}
      securityContext:
        runAsNonRoot: true
        runAsUser: 8319
        runAsGroup: 8319
        fsGroup: 8319
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: glidepath
          image: glidepath
          imagePullPolicy: IfNotPresent
          ports:
            - {name: stage, containerPort: 8319}
            - {name: monitor, containerPort: 9319}
          # No restart mends a source, so /healthz does not ask after them.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          # A follower is ready too. The delay lets it copy the other's stage before pilots are sent to it,
          # and be fit to take over before an update stops the other.
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            initialDelaySeconds: 45
            periodSeconds: 10
            timeoutSeconds: 10
          # It serves the stage until the Service has stopped sending pilots here.
          lifecycle:
            preStop:
              exec: {command: [sleep, "10"]}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: only a whole volume follows a rotated Secret.
            - {name: settings, mountPath: /etc/glidepath, readOnly: true}
            - {name: state, mountPath: /var/lib/glidepath}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440; a token that all can read is refused
            sources:
              - configMap: {name: glidepath}
              - secret:
                  name: glidepath
                  items:
                    - {key: pool.token, path: tokens/pool/token}
                    - {key: factory.token, path: tokens/factory/token}
                    - {key: pilot.scitoken, path: tokens/pilot.scitoken}
                    - {key: FRONTEND, path: keys/FRONTEND}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
  volumeClaimTemplates:
    - metadata:
        name: state # and stage, and records
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glidepath
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: glidepath}
---
# Pilots get the stage from any pod that is ready, whichever leads.
apiVersion: v1
kind: Service
metadata:
  name: glidepath-stage
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: glidepath}
  ports:
    - {name: stage, port: 8319, targetPort: stage}
---
# Gives each pod its name. Its peer needs its stage, and operators its page, whether or not it is ready.
apiVersion: v1
kind: Service
metadata:
  name: glidepath
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: glidepath}
  ports:
    - {name: stage, port: 8319, targetPort: stage}
    - {name: monitor, port: 9319, targetPort: monitor}
