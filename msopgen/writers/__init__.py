"""From the model to definition files, as text or bytes. Nothing here touches the disk."""

from msopgen.writers.json_text import definitions_json
from msopgen.writers.yaml_text import definitions_yaml, entry_yaml, settings_yaml

__all__ = ["definitions_json", "definitions_yaml", "entry_yaml", "settings_yaml"]
