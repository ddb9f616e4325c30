# Runs the shards of a search as a Kubernetes Indexed Job. Each pod learns its shard
# from JOB_COMPLETION_INDEX. When the Job has ended, wherever the claim is mounted:
#
#   unravel report --shards 8 /reports/NAME-OF-THE-JOB
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: unravel-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: unravel
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A shard that finds a bug is not tried again, and does not stop the others.
  backoffLimitPerIndex: 0
  # One whose pod is evicted is.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: shard
          # Your image: FROM golang:1.26, with the source in /src.
          image: registry.example.com/your/project:latest
          workingDir: /src
          command: [go, test, -count=1, -timeout=1h, ./...]
          env:
            - name: RAPID_CHECKS
              value: "100000"
            - name: JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
            - name: UNRAVEL_REPORTS
              value: /reports/$(JOB_NAME)
          resources:
            requests: {cpu: "2", memory: 4Gi}
            # Go takes GOMAXPROCS from this limit, and a check its number of workers.
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: unravel-reports
