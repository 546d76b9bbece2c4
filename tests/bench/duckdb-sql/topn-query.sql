COPY (
    SELECT id, customer, product, price, price * quantity AS amount
    FROM read_csv(getenv('INPUT'), auto_detect = false, header = true, delim = ',', quote = '', escape = '',
                  columns = {id: 'VARCHAR', customer: 'VARCHAR', product: 'VARCHAR',
                             price: 'DECIMAL(9, 2)', quantity: 'SMALLINT'})
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY amount DESC, product) <= 2
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
