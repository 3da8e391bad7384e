"""Usage: with_duckdb.py FILE PROJECT"""

import sys

import duckdb
from accounting_columns import COLUMNS, SUMMED

path, project = sys.argv[1:]
with open(path, "rb") as file:
    header_lines = next(number for number, line in enumerate(file) if not line.startswith(b"#"))
types = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}
columns = {name: types[kind] for name, kind in COLUMNS.items()}
query = f"""
    SELECT account, {", ".join(f"sum({name})" for name in SUMMED)}
    FROM read_csv(?, delim = ':', header = false, skip = {header_lines}, quote = '',
                  escape = '', auto_detect = false, strict_mode = false, columns = {columns})
    WHERE project = ? GROUP BY account
"""
duckdb.execute("SET enable_progress_bar = false")
for row in duckdb.execute(query, [path, project]).fetchall():
    print(*row, sep="\t")
