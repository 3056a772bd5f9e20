kind: server
added_in: 0.3.0
extends: rtx-pro-2-8-5-200
model: RTX-PRO-2-4-5-400
description: 4 RTX PRO 6000, RTX PRO 4500 or H200 NVL GPUs
gpus: 4
power_kw: 4.5
weight_kg: 55
sources:
  gpus, east_west, north_south:
    published: NVIDIA's enterprise-ras automation, 2-4-5-400
  power_kw, weight_kg:
    our-choice: each maker's server differs
