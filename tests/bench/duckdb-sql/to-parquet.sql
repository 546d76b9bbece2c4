COPY (
    FROM read_csv(getenv('INPUT'), auto_detect = false, header = true,
                  columns = {id: 'VARCHAR', customer: 'VARCHAR', product: 'VARCHAR', price: 'DECIMAL(9, 2)', quantity: 'BIGINT'})
) TO (getenv('OUTDIR')) (FORMAT parquet, PER_THREAD_OUTPUT, FILENAME_PATTERN 'part-{i}');
