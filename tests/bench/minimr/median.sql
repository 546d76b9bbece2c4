SELECT name, median(amount) FROM pairs GROUP BY name
