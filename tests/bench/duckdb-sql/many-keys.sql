COPY (
    SELECT name, sum(amount)
    FROM read_csv(getenv('INPUT'), auto_detect = false, header = true, columns = {name: 'VARCHAR', amount: 'BIGINT'})
    GROUP BY name
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
