# The smallest site: four RTX PRO servers on one switch pair.
format: 1
name: lab1
architecture: rtx-pro-2-8-5-200
units: 1
