SELECT product, count(*), sum(quantity), sum(price * quantity * 100) FROM orders GROUP BY product
