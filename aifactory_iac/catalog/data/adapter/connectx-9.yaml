kind: adapter
extends: connectx-8
model: ConnectX-9
device_id: "1025"
