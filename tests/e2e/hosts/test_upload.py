"""Small files go to the master and on to the tasks several at a time."""

import gzip

from product import write_files


def test_many_small_files_arrive_whole_and_in_order_among_large_ones(cluster, rng, tmp_path):
    rows = [rng.choice([0, 1, 3, 50, 900]) for _ in range(300)]
    rows[5] = rows[150] = rows[151] = 4000  # too many for a small file
    texts = [
        "".join(f"{file},{row},{rng.randbytes(20).hex()}\n" for row in range(count)).encode()
        for file, count in enumerate(rows)
    ]
    files = {f"in/{at // 100}/{at:03}": text for at, text in enumerate(texts)}
    files["in/2/299.gz"] = gzip.compress(files.pop("in/2/299"))
    write_files(tmp_path, files)
    cluster.start_worker("a")

    def submitted(*job):
        return cluster.mrctl("submit", *job, "--upload", "-i", "in", cwd=tmp_path).output()

    is_right = submitted("grep", "-p", "pattern=,", "--split-size", "1500K") == b"".join(texts)
    assert is_right
    counts = submitted("aggregate", "--columns", "file,row,text", "-p", "group=file").splitlines()
    assert sorted(counts) == sorted(b"%d\t%d" % pair for pair in enumerate(rows) if pair[1] > 0)
