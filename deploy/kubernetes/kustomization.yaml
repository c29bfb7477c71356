apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - rbac.yaml
  - network-policy.yaml
  - server.yaml

# Name your build of the server's image here.
images:
  - name: cadence
    newName: registry.example.com/cadence
    newTag: "1"

# Workers take the cadence binary from that same image.
replacements:
  - source:
      kind: Deployment
      fieldPath: spec.template.spec.containers.[name=cadenced].image
    targets:
      - select:
          kind: Deployment
        fieldPaths:
          - spec.template.spec.containers.[name=cadenced].env.[name=CADENCE_KUBERNETES_IMAGE].value
