COPY (
    SELECT *
    FROM read_csv(getenv('INPUT'), auto_detect = false, header = false, delim = ',', quote = '', escape = '',
                  columns = {id: 'VARCHAR', buyer: 'VARCHAR', product: 'VARCHAR',
                             price: 'DECIMAL(9, 2)', quantity: 'SMALLINT'})
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY price * quantity DESC, product) <= 2
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
