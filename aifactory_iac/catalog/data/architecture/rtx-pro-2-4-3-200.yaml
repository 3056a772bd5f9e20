kind: architecture
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 4 GPUs and 2 x 400G east-west
server: rtx-pro-2-4-3-200
east_west: {rails_per_leaf: 1}
sources:
  east_west.rails_per_leaf:
    derived: from its two adapters, one on each switch of the pair
