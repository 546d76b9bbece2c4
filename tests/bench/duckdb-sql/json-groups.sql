COPY (
    SELECT product, count(*), sum(quantity), (sum(price * quantity) * 100)::BIGINT
    FROM read_json(getenv('INPUT'), format = 'newline_delimited',
                   columns = {product: 'VARCHAR', price: 'DECIMAL(9, 2)', quantity: 'SMALLINT'})
    GROUP BY product
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
