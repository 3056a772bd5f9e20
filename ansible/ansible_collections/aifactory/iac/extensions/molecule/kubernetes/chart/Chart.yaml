---
apiVersion: v2
name: stand-in
description: Takes the place of an operator's chart, and keeps its values in a ConfigMap.
version: 1.0.0
