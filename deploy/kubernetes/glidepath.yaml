# Fill in your names and your image, and make the Secret as secret.example.yaml says.
apiVersion: v1
kind: ConfigMap
metadata:
  name: glidepath
data:
  glidepath.yaml: |
    name: myvo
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
# A StatefulSet never runs two copies at once, and keeps the host name that is part of the pilots' identity.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: glidepath
spec:
  replicas: 1
  serviceName: glidepath
  # Otherwise a pod that is not ready holds back the update that would mend it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: glidepath}
  template:
    metadata:
      labels: {app.kubernetes.io/name: glidepath}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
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
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 10
            timeoutSeconds: 10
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
# Pilots that are queued need the stage, and operators the page, whether or not the pod is ready.
apiVersion: v1
kind: Service
metadata:
  name: glidepath-stage
spec:
  type: LoadBalancer
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: glidepath}
  ports:
    - {name: stage, port: 8319, targetPort: stage}
---
apiVersion: v1
kind: Service
metadata:
  name: glidepath
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: glidepath}
  ports:
    - {name: monitor, port: 9319, targetPort: monitor}
