kind: adapter
model: ConnectX-7
device_id: "1021"
sources:
  device_id:
    published: the PCI ID repository
