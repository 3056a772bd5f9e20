---
namespace: aifactory
name: iac
version: 0.3.0
readme: README.md
description: Configure NVIDIA AI factories from an aifactory site file.
authors:
  - The aifactory project
license:
  - Apache-2.0
tags:
  - infrastructure
  - networking
repository: ""
build_ignore:
  - extensions
