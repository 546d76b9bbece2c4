COPY (
    SELECT region, count(*), sum(quantity * weight)
    FROM read_csv(getenv('INDIR') || '/orders.csv', auto_detect = false, header = true,
                  columns = {id: 'VARCHAR', customer: 'VARCHAR', product: 'VARCHAR', price: 'DECIMAL(9, 2)', quantity: 'INTEGER'})
    JOIN read_csv(getenv('INDIR') || '/shipments.csv', auto_detect = false, header = true,
                  columns = {id: 'VARCHAR', region: 'INTEGER', weight: 'INTEGER'}) USING (id)
    GROUP BY region
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
