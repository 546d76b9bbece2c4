"""Queries of Parquet, JSON Lines and workbooks at s3:// paths."""

import io

import pyarrow
import pyarrow.parquet
import pytest

from product import mrctl
from three_formats import expected_rows, query_of_all, sales_files


def test_each_format_is_read_from_s3(s3):
    s3.write({f"in/{name}": content for name, content in sales_files().items()})
    done = mrctl("sql", query_of_all(s3.url("in")), "--split-size", "16K")
    assert done.output() == expected_rows()


@pytest.mark.parametrize("group_rows", [40_000, 5_000])
def test_one_column_of_a_wide_parquet_file_costs_under_a_tenth_of_it(s3, gateway, rng, group_rows):
    rows, file, fetched = 40_000, io.BytesIO(), []
    columns = {
        f"c{place}": pyarrow.Array.from_buffers(
            pyarrow.int32(), rows, [None, pyarrow.py_buffer(rng.randbytes(4 * rows))]
        )
        for place in range(30)
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), file, group_rows, use_dictionary=False)
    s3.write({"wide.parquet": file.getvalue()})

    def count_bytes(request):
        reply = request.forward()
        fetched.append(len(reply.body))
        return reply

    gateway.intercept = count_bytes
    # On a busy machine, a backup task would fetch its split again.
    done = mrctl("sql", f"SELECT sum(c17) FROM '{s3.url('wide.parquet')}'", "--no-speculation")
    assert done.output() == b"%d\n" % sum(columns["c17"].to_pylist())
    assert 4 * rows <= sum(fetched) < len(file.getvalue()) / 10
