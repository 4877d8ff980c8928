package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// serveRoutes adds the probe and the metrics that every service has, and traces all routes.
func serveRoutes(ctx context.Context, mux *http.ServeMux) error {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, "ok") })
	mux.Handle("GET /metrics", promhttp.Handler())
	return serve(ctx, otelhttp.NewHandler(mux, "server"))
}

func serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{Addr: readListenAddress(), Handler: handler}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}

// order is the body of every POST.
type order struct {
	ID int `json:"id"`
}

// withOrder reads the whole body, because net/http notices a hang-up only after that.
func withOrder(handle func(http.ResponseWriter, *http.Request, order)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body order
		text, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(text, &body)
		}
		if err != nil {
			http.Error(w, "the body is not an order", http.StatusBadRequest)
			return
		}
		handle(w, r, body)
	}
}

func withID(handle func(http.ResponseWriter, *http.Request, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil || id < 0 {
			http.Error(w, "the id must be a whole number", http.StatusBadRequest)
			return
		}
		handle(w, r, id)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	logFailure(json.NewEncoder(w).Encode(value))
}

// writeResult answers with the value, or with failureStatus if there is an error.
func writeResult(w http.ResponseWriter, value any, err error, failureStatus int) {
	if err != nil {
		logFailure(err)
		http.Error(w, http.StatusText(failureStatus), failureStatus)
		return
	}
	writeJSON(w, value)
}

func logFailure(err error) {
	if err != nil {
		log.Print(err)
	}
}
