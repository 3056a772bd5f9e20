---
format: 1
name: m
architecture: superpod-b200
nodes: 1
support:
  - {name: admin, count: 2, admin: true}
