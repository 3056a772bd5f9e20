"""YAML files that users write, read with line numbers and checked against a model."""

from aifactory_iac.document.reader import Document, read_document
from aifactory_iac.document.validation import Choice, InvalidError, Model, Text, validate

__all__ = ["Choice", "Document", "InvalidError", "Model", "Text", "read_document", "validate"]
