{{- if .SnapshotterImage -}}
# The snapshot API's types with none of its CEL rules, so that every version accepts them. What the
# controllers may send as null is nullable, because servers before 1.20 refuse a null, not drop it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshotclasses.snapshot.storage.k8s.io
{{- template "common"}}
  scope: Cluster
  names: {kind: VolumeSnapshotClass, plural: volumesnapshotclasses, shortNames: [vsclass]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [driver, deletionPolicy]
          properties:
            driver: {type: string}
            deletionPolicy: {type: string, enum: [Delete, Retain]}
            parameters: {type: object, additionalProperties: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshots.snapshot.storage.k8s.io
{{- template "common"}}
  scope: Namespaced
  names: {kind: VolumeSnapshot, plural: volumesnapshots, shortNames: [vs]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [source]
              properties:
                volumeSnapshotClassName: {type: string}
                source:
                  type: object
                  properties:
                    persistentVolumeClaimName: {type: string}
                    volumeSnapshotContentName: {type: string}
            status:
              type: object
              properties:
                boundVolumeSnapshotContentName: {type: string}
                creationTime: {type: string, format: date-time, nullable: true}
                restoreSize: {x-kubernetes-int-or-string: true}
                volumeGroupSnapshotName: {type: string}
                {{- template "outcome"}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshotcontents.snapshot.storage.k8s.io
{{- template "common"}}
  scope: Cluster
  names: {kind: VolumeSnapshotContent, plural: volumesnapshotcontents, shortNames: [vsc]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [driver, deletionPolicy, source, volumeSnapshotRef]
              properties:
                driver: {type: string}
                deletionPolicy: {type: string, enum: [Delete, Retain]}
                volumeSnapshotClassName: {type: string}
                sourceVolumeMode: {type: string, nullable: true}
                source:
                  type: object
                  properties:
                    volumeHandle: {type: string}
                    snapshotHandle: {type: string}
                volumeSnapshotRef:
                  type: object
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    namespace: {type: string}
                    name: {type: string}
                    uid: {type: string}
                    resourceVersion: {type: string}
                    fieldPath: {type: string}
            status:
              type: object
              properties:
                snapshotHandle: {type: string}
                creationTime: {type: integer, format: int64}
                restoreSize: {type: integer, format: int64}
                volumeGroupSnapshotHandle: {type: string}
                {{- template "outcome"}}
{{- end}}

{{- define "common"}}
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
  annotations:
    # A group under k8s.io must say whether its schema was reviewed.
    api-approved.kubernetes.io: unapproved, a reduced schema for test clusters
spec:
  group: snapshot.storage.k8s.io
{{- end}}

{{- define "outcome"}}
                readyToUse: {type: boolean, nullable: true}
                error:
                  type: object
                  nullable: true
                  properties:
                    time: {type: string, format: date-time, nullable: true}
                    message: {type: string}
{{- end}}
