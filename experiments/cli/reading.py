"""The flags that say how to read a network's or a map's file."""

from absl import flags

from envs.readers.options import MAP_FORMATS, NETWORK_FORMATS, SEPARATORS
from experiments.cli.command import define_list

_FLAGS = {
    "probability": "network: a column, a number or in-degree",
    "format": f"of the file: {', '.join(NETWORK_FORMATS + MAP_FORMATS)}",
    "header": "of a table: yes, no, or the number of its line",
    "encoding": "of text files, such as cp1251 or shift-jis",
    "separator": f"of a table's cells: {', '.join(SEPARATORS)}, or one character",
    "sheet": "of a workbook, by name",
}


def define_reading_flags(flag_values: flags.FlagValues) -> list[str]:
    """Returns their names, which are those of the fields of `ReadOptions`."""
    flags.DEFINE_bool("undirected", None, "network: each edge goes both ways", flag_values)
    define_list("columns", None, "of a table, by name or number: from=mentor,to=3", flag_values)
    for name, text in _FLAGS.items():
        flags.DEFINE_string(name, None, text, flag_values)
    return ["undirected", "columns", *_FLAGS]
