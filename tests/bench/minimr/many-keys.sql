SELECT name, sum(amount) FROM pairs GROUP BY name
