---
format: 1
name: m
architecture: superpod-b200
nodes: 2
