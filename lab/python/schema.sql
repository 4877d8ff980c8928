CREATE TABLE products (id integer PRIMARY KEY, name text NOT NULL, cents integer NOT NULL);
CREATE TABLE stock (product_id integer PRIMARY KEY, units integer NOT NULL);
CREATE TABLE customers (email text PRIMARY KEY);
CREATE TABLE orders (id integer PRIMARY KEY, product_id integer NOT NULL);
CREATE TABLE payments (order_id integer NOT NULL, cents integer NOT NULL);
CREATE TABLE carts (id integer PRIMARY KEY, expires_at timestamptz NOT NULL);
CREATE TABLE outbox (id integer PRIMARY KEY, event text NOT NULL);

INSERT INTO products SELECT id, 'Product ' || id, 500 + id FROM generate_series(0, 999) AS id;
INSERT INTO stock SELECT id, 20 FROM products;
INSERT INTO customers VALUES ('taken@example.com');
INSERT INTO orders SELECT 9000 + id, id FROM generate_series(0, 3) AS id;
