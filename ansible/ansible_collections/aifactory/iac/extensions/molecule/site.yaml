---
format: 1
name: m
architecture: rtx-pro-2-8-5-200
nodes: 2
