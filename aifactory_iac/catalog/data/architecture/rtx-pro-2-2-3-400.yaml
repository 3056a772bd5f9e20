kind: architecture
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 2 GPUs and 2 x 400G east-west
server: rtx-pro-2-2-3-400
east_west: {gbps_per_gpu: 400, rails_per_leaf: 1}
sources:
  east_west.rails_per_leaf, east_west.gbps_per_gpu:
    derived: from its two adapters, one on each switch of the pair
