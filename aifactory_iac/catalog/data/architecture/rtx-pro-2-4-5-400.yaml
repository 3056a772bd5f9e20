kind: architecture
added_in: 0.3.0
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 4 GPUs and 4 x 400G east-west
server: rtx-pro-2-4-5-400
east_west: {gbps_per_gpu: 400}
sources:
  east_west.gbps_per_gpu:
    published: NVIDIA's enterprise-ras automation, which gives 2-4-5-400 the fabric of 2-8-5-200
