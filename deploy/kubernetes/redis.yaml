# One durable Redis, with no failover: while its pod restarts, the agents have no store.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: banditd-redis
spec:
  serviceName: banditd-redis
  replicas: 1 # a second would be a separate store, not a replica
  selector:
    matchLabels: {app.kubernetes.io/name: banditd-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: banditd-redis}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.2-bookworm
          command: [redis-server, /etc/redis/redis.conf, --dir, /data, --bind, 0.0.0.0, --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: banditd, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          # No liveness probe: it could kill a Redis that is only slow to load its data.
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
            timeoutSeconds: 2
          resources: # over twice maxmemory, for the fork that rewrites the log
            requests: {cpu: 500m, memory: 1280Mi}
            limits: {memory: 1280Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/redis, readOnly: true}
      volumes:
        - name: config
          configMap: {name: banditd-redis}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: banditd-redis
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: banditd-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: banditd-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: banditd-redis}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: banditd}
      ports:
        - {port: 6379}
