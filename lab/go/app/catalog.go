package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/XSAM/otelsql"
	_ "github.com/go-sql-driver/mysql"
	semconv "go.opentelemetry.io/otel/semconv/v1.40.0"
)

// runCatalog uses MySQL's driver, which answers a statement that has arguments with driver.ErrSkip.
// database/sql then prepares the statement and runs it.
func runCatalog(ctx context.Context) error {
	dsn := requireSetting("MYSQL_DSN")
	db, err := otelsql.Open("mysql", dsn,
		otelsql.WithAttributes(append(otelsql.AttributesFromDSN(dsn), semconv.DBSystemNameMySQL)...))
	if err != nil {
		return err
	}
	defer db.Close()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /books", func(w http.ResponseWriter, r *http.Request) {
		var count int
		err := db.QueryRowContext(r.Context(), "SELECT count(*) FROM books").Scan(&count)
		writeResult(w, count, err, http.StatusInternalServerError)
	})
	mux.HandleFunc("GET /books/{id}", withID(func(w http.ResponseWriter, r *http.Request, id int) {
		var title string
		err := db.QueryRowContext(r.Context(), "SELECT title FROM books WHERE id = ?", id).Scan(&title)
		if errors.Is(err, sql.ErrNoRows) {
			http.NotFound(w, r)
			return
		}
		writeResult(w, title, err, http.StatusInternalServerError)
	}))
	mux.HandleFunc("POST /ratings", withOrder(func(w http.ResponseWriter, r *http.Request, body order) {
		var err error
		for aspect := 0; aspect < 3 && err == nil; aspect++ {
			_, err = db.ExecContext(r.Context(), "INSERT INTO ratings (book, aspect) VALUES (?, ?)", body.ID, aspect)
		}
		writeResult(w, body, err, http.StatusInternalServerError)
	}))
	return serveRoutes(ctx, mux)
}
