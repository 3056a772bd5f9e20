kind: adapter
model: ConnectX-8
device_id: "1023"
spectrum_x: true
sources:
  device_id, spectrum_x:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator
