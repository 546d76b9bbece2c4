SELECT region, count(*), sum(quantity * weight) FROM orders JOIN shipments USING (id) GROUP BY region
