kind: server
added_in: 0.3.0
extends: dgx-h100
model: DGX-H200
description: 8 H200 GPUs in the chassis of a DGX H100, with the same adapters
