"""Queries of Parquet, JSON Lines and workbooks at s3:// paths."""

from product import mrctl
from three_formats import expected_rows, query_of_all, sales_files


def test_each_format_is_read_from_s3(s3):
    s3.write({f"in/{name}": content for name, content in sales_files().items()})
    done = mrctl("sql", query_of_all(s3.url("in")), "--split-size", "16K")
    assert done.output() == expected_rows()
