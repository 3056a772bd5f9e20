---
format: 1
name: m
architecture: gb300-nvl72
nodes: 2
support:
  - {name: admin, count: 2, admin: true}
