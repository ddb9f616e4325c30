# Runs the shards of a search as a Kubernetes Indexed Job. Each run writes to a
# directory of its own, named by the Job's UID. When the Job has ended, wherever the
# claim is mounted:
#
#   unravel report "/reports/$(kubectl get job unravel -o jsonpath='{.metadata.uid}')"
#
# To run it again, delete the Job and apply this file.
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
          # One package at a time, since a check has a worker on every CPU.
          command: [go, test, -count=1, -p=1, -timeout=1h, ./...]
          env:
            - name: UNRAVEL_SCENARIOS
              value: "100000"
            # Kubernetes sets JOB_COMPLETION_INDEX last, too late for $(...) to see it.
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            # Keep this number equal to completions. Shards that know it divide an
            # exhaustive search among them.
            - name: UNRAVEL_SHARD
              value: $(INDEX)/8
            - name: JOB_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            - name: UNRAVEL_REPORTS
              value: /reports/$(JOB_UID)
          resources:
            requests: {cpu: "2", memory: 4Gi}
            # Go takes GOMAXPROCS from the CPU limit, and a check its number of workers.
            # A worker reports a runaway heap at 6 GiB, so allow 8Gi for each CPU:
            # with less, the pod is killed before it can say why.
            limits: {cpu: "2", memory: 16Gi}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: unravel-reports
