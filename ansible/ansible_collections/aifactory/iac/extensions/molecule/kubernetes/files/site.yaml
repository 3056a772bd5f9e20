---
format: 1
name: m
architecture: rtx-pro-2-8-1-na
nodes: 2
scheduler: kubernetes
