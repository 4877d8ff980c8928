CREATE TABLE products AS SELECT id, 'Product ' || id AS name FROM generate_series(1, 20) AS id;
CREATE TABLE baskets AS SELECT generate_series(1, 5) AS product;
CREATE TABLE stock AS SELECT id, 0 AS held FROM generate_series(0, 200) AS id;
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE customers (id int PRIMARY KEY);
CREATE TABLE coupons (id int PRIMARY KEY);
CREATE TABLE outbox (id int PRIMARY KEY);
CREATE TABLE finished_jobs (job text, id int);

-- A report takes one second for each month that it covers.
CREATE FUNCTION build_report(months int) RETURNS int LANGUAGE sql AS 'SELECT months FROM pg_sleep(months)';
