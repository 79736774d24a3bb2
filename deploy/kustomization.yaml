# kubectl apply -k deploy, once the secret named banditd exists: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/agent.yaml
  - kubernetes/redis.yaml
configMapGenerator:
  - name: banditd-redis
    files: [redis.conf]
images:
  - name: banditd
    newName: banditd # where you pushed it
    newTag: 0.1.0
