apiVersion: apps/v1
kind: Deployment
metadata:
  name: cadence
  namespace: cadence
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: cadence
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cadence
    spec:
      serviceAccountName: cadence
      # The links of a Service named cadence would be CADENCE_ variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: cadenced
          image: cadence
          args: [serve]
          envFrom:
            - secretRef:
                name: cadence
          env:
            - {name: CADENCE_LISTEN, value: ":7420"}
            - {name: CADENCE_DATA_DIR, value: /scratch/cadence}
            - {name: CADENCE_LOG_JSON, value: "true"}
            - {name: CADENCE_RUNTIME, value: kubernetes}
            - {name: CADENCE_KUBERNETES_IMAGE, value: cadence}
            - {name: CADENCE_WORKER_URL, value: "http://cadence.cadence.svc:7420"}
            # Named one by one, so that a replica cannot start with a database or a key of its own.
            - name: CADENCE_DATABASE_URL
              valueFrom: {secretKeyRef: {name: cadence, key: CADENCE_DATABASE_URL}}
            - name: CADENCE_TEMPORAL_ADDRESS
              valueFrom: {secretKeyRef: {name: cadence, key: CADENCE_TEMPORAL_ADDRESS}}
            - name: CADENCE_ENCRYPTION_KEYS
              valueFrom: {secretKeyRef: {name: cadence, key: CADENCE_ENCRYPTION_KEYS}}
          ports:
            - {name: http, containerPort: 7420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz: workers must go on reporting while Temporal is away, when no replica is ready.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: scratch, mountPath: /scratch}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: cadence
  namespace: cadence
spec:
  selector:
    app.kubernetes.io/name: cadence
  ports:
    - {name: http, port: 7420, targetPort: http}
