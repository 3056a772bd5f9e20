# This year's racks beside last year's servers, around one north-south, storage and OOB network.
format: 1
name: fra1
group: train
architecture: gb300-nvl72
units: 4
compute:
  - {name: infer, architecture: hgx-b300, nodes: 32}
  - {name: hopper, architecture: superpod-h100, units: 1}
  - {name: prep, architecture: cpu, nodes: 20}
