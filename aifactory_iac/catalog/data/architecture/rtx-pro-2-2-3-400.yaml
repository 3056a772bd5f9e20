kind: architecture
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 2 GPUs and 2 x 400G east-west
server: rtx-pro-2-2-3-400
east_west: {gbps_per_gpu: 400, rails_per_leaf: 1}
