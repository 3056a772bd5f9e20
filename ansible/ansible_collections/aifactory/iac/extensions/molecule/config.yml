---
# Otherwise molecule installs a copy of the collection in ~/.ansible, where it hides this one.
prerun: false
