apiVersion: apps/v1
kind: Deployment
metadata:
  name: banditd
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: banditd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: banditd}
    spec:
      # Otherwise the Service below would set BANDITD_PORT to tcp://ADDRESS:8000.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: banditd}
      containers:
        - name: agent
          image: banditd:0.1.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: banditd, key: redis-password}
            - name: BANDITD_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@banditd-redis:6379/0
            # With a key set, any Host is served, so a probe may name the pod's address.
            - name: BANDITD_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: banditd, key: admin-key}
            - name: BANDITD_APP_KEY
              valueFrom:
                secretKeyRef: {name: banditd, key: app-key, optional: true}
            - name: BANDITD_READ_KEY
              valueFrom:
                secretKeyRef: {name: banditd, key: read-key, optional: true}
          # The two probes that can restart a pod never touch Redis.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 330 # the agent waits up to 10 minutes for Redis to load
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3 # the agent's own 503 can take 2 s
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # serve on until the Service has stopped sending here
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: banditd
spec:
  selector: {app.kubernetes.io/name: banditd}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: banditd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: banditd}
