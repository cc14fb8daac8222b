# A profile is one way to set up a cluster. Each profile that a plan uses costs
# a cluster, so a spec leaves `default` only when it has to.
- name: default
- name: node-expand-secret-gate
  enable: [node-expand-secret]
