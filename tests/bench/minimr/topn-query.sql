SELECT id, customer, product, price, price * quantity AS amount
FROM orders
QUALIFY row_number() OVER (PARTITION BY id ORDER BY amount DESC, product) <= 2
