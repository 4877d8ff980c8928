package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/XSAM/otelsql"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/extra/redisotel/v9"
	"github.com/redis/go-redis/v9"
	semconv "go.opentelemetry.io/otel/semconv/v1.40.0"
)

// store is the shop's PostgreSQL database, with Redis as its cache.
type store struct {
	db    *sql.DB
	cache *redis.Client
	// database/sql has no pool timeout. This limit covers the wait for a connection and the statements together.
	timeout time.Duration
}

func openStore() (*store, error) {
	url := requireSetting("DATABASE_URL")
	db, err := otelsql.Open("pgx", url,
		otelsql.WithAttributes(append(otelsql.AttributesFromDSN(url), semconv.DBSystemNamePostgreSQL)...))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)

	options, err := redis.ParseURL(requireSetting("REDIS_URL"))
	if err != nil {
		return nil, err
	}
	cache := redis.NewClient(options)
	return &store{db, cache, readTimeout("DATABASE_TIMEOUT")}, redisotel.InstrumentTracing(cache)
}

func (s *store) findProduct(ctx context.Context, id int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	key := fmt.Sprint("product:", id)
	name, err := s.cache.Get(ctx, key).Result()
	if !errors.Is(err, redis.Nil) {
		return name, err
	}
	if err := s.db.QueryRowContext(ctx, "SELECT name FROM products WHERE id = $1", id).Scan(&name); err != nil {
		return "", err
	}
	return name, s.cache.Set(ctx, key, name, time.Minute).Err()
}

// listOrders makes one query for the list, and one more for each order.
func (s *store) listOrders(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	products, err := s.queryIDs(ctx, "SELECT product FROM orders ORDER BY id DESC LIMIT 4")
	if err != nil {
		return nil, err
	}
	names := make([]string, len(products))
	for at, id := range products {
		if err := s.db.QueryRowContext(ctx, "SELECT name FROM products WHERE id = $1", id).Scan(&names[at]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (s *store) queryIDs(ctx context.Context, query string) ([]int, error) {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var ids []int
	for rows.Next() {
		var id int
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}

func (s *store) saveOrder(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, "INSERT INTO orders (id, product) VALUES ($1, $2)", id, id%productCount); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *store) addCustomer(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	_, err := s.db.ExecContext(ctx, "INSERT INTO customers (id) VALUES ($1)", id)
	return err
}

func isDuplicateKey(err error) bool {
	cause, found := errors.AsType[*pgconn.PgError](err)
	return found && cause.Code == "23505"
}
