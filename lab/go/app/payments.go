package main

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const invoiceDelay = 500 * time.Millisecond

func runPayments(ctx context.Context) error {
	mux := http.NewServeMux()
	for _, name := range []string{"charges", "refunds", "settlements", "receipts"} {
		mux.HandleFunc("POST /"+name, withOrder(func(w http.ResponseWriter, _ *http.Request, body order) {
			answerWithFault(w, takeFault(name, body.ID))
		}))
	}
	mux.HandleFunc("GET /rates/{id}", withID(func(w http.ResponseWriter, _ *http.Request, id int) {
		answerWithFault(w, takeFault("rates", id))
	}))
	mux.HandleFunc("POST /risk-signals", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300 * time.Millisecond)
		w.WriteHeader(http.StatusNoContent)
	})

	var ready sync.Map
	mux.HandleFunc("POST /invoices", withOrder(func(w http.ResponseWriter, _ *http.Request, body order) {
		time.AfterFunc(invoiceDelay, func() { ready.Store(body.ID, true) })
		w.WriteHeader(http.StatusAccepted)
	}))
	mux.HandleFunc("GET /invoices/{id}", withID(func(w http.ResponseWriter, r *http.Request, id int) {
		if _, found := ready.Load(id); !found {
			http.NotFound(w, r)
			return
		}
		writeJSON(w, order{id})
	}))
	return serveRoutes(ctx, mux)
}

// answerWithFault knows an HTTP status, "slow", "drop" (work, then close the connection) and "panic".
func answerWithFault(w http.ResponseWriter, fault string) {
	if status, err := strconv.Atoi(fault); err == nil {
		http.Error(w, http.StatusText(status), status)
		return
	}
	time.Sleep(15 * time.Millisecond)
	switch fault {
	case "slow":
		time.Sleep(slowCall)
	case "panic":
		panic("the ledger is not balanced")
	case "drop":
		connection, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			err = connection.Close()
		}
		logFailure(err)
		return
	}
	writeJSON(w, "ok")
}
