---
format: 1
name: m
architecture: superpod-gb200
nodes: 18
