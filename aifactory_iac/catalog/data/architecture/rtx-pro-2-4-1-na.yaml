kind: architecture
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 4 GPUs and no east-west network
server: rtx-pro-2-4-1-na
east_west: null
