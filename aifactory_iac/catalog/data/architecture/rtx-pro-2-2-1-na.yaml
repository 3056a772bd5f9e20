kind: architecture
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 2 GPUs and no east-west network
server: rtx-pro-2-2-1-na
east_west: null
