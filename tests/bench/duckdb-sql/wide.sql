COPY (
    SELECT product, count(*), sum(price * quantity)
    FROM read_csv(getenv('INPUT'), auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
                  columns = {c1: 'VARCHAR', c2: 'VARCHAR', c3: 'VARCHAR', c4: 'VARCHAR', c5: 'VARCHAR',
                             c6: 'VARCHAR', c7: 'VARCHAR', c8: 'VARCHAR', c9: 'VARCHAR', c10: 'VARCHAR',
                             c11: 'VARCHAR', c12: 'VARCHAR', c13: 'VARCHAR', c14: 'VARCHAR', c15: 'VARCHAR',
                             c16: 'VARCHAR', c17: 'VARCHAR', c18: 'VARCHAR', c19: 'VARCHAR', c20: 'VARCHAR',
                             c21: 'VARCHAR', c22: 'VARCHAR', c23: 'VARCHAR', c24: 'VARCHAR', c25: 'VARCHAR',
                             c26: 'VARCHAR', c27: 'VARCHAR', product: 'VARCHAR', price: 'DECIMAL(9, 2)', quantity: 'SMALLINT'})
    GROUP BY product
) TO (getenv('OUTDIR') || '/part-00000') (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
