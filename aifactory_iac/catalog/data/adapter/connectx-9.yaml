kind: adapter
extends: connectx-8
model: ConnectX-9
device_id: "1025"
sources:
  device_id:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator
