CREATE TABLE products (id integer PRIMARY KEY, name text NOT NULL, price integer NOT NULL);
CREATE TABLE accounts (email text PRIMARY KEY, password_hash text NOT NULL);
CREATE TABLE orders (id text PRIMARY KEY, customer text NOT NULL, product integer NOT NULL, receipt_sent boolean);
CREATE TABLE reviews (product integer NOT NULL, stars integer NOT NULL);
CREATE TABLE carts (id serial PRIMARY KEY, product integer NOT NULL, created timestamptz NOT NULL DEFAULT now());
CREATE TABLE outbox (id serial PRIMARY KEY, event text NOT NULL);

INSERT INTO products SELECT n, 'Product ' || n, 100 * n FROM generate_series(1, 20) n;
INSERT INTO accounts VALUES ('ada@example.com', encode(sha256('sesame'), 'hex'));
INSERT INTO orders SELECT 'old-' || n, 'ada', n FROM generate_series(1, 4) n;
