package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type shop struct {
	store     *store
	payments  *paymentsClient
	inventory *inventoryClient
	// The shop waits for this work before it stops.
	background sync.WaitGroup
}

func runShop(ctx context.Context) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	inventory, err := newInventoryClient()
	if err != nil {
		return err
	}
	s := &shop{store: store, payments: newPaymentsClient(), inventory: inventory}
	if os.Getenv("BACKGROUND_WORK") != "" {
		s.startBackgroundWork(ctx)
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", s.checkReadiness)
	mux.HandleFunc("GET /events", func(w http.ResponseWriter, r *http.Request) { sendEvents(ctx, w, r) })
	mux.HandleFunc("GET /products/{id}", withID(s.showProduct))
	mux.HandleFunc("GET /stock/{id}", withID(s.showStock))
	mux.HandleFunc("GET /quotes/{id}", withID(s.showQuote))
	mux.HandleFunc("GET /orders", s.listOrders)
	mux.HandleFunc("POST /checkout", withOrder(s.checkOut))
	mux.HandleFunc("POST /refunds", withOrder(s.refund))
	mux.HandleFunc("POST /invoices", withOrder(s.makeInvoice))
	mux.HandleFunc("POST /customers", withOrder(s.signUp))
	mux.HandleFunc("POST /views", withOrder(s.recordView))
	if err := serveRoutes(ctx, mux); err != nil {
		return err
	}
	s.background.Wait()
	return nil
}

func (s *shop) checkReadiness(w http.ResponseWriter, r *http.Request) {
	err := errors.Join(s.store.db.PingContext(r.Context()), s.store.cache.Ping(r.Context()).Err())
	writeResult(w, "ok", err, http.StatusServiceUnavailable)
}

// sendEvents sends server-sent events until the user hangs up or the service stops.
func sendEvents(service context.Context, w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for service.Err() == nil && r.Context().Err() == nil {
		fmt.Fprint(w, "data: no news\n\n")
		logFailure(http.NewResponseController(w).Flush())
		select {
		case <-r.Context().Done():
		case <-time.After(400 * time.Millisecond):
		}
	}
}

func (s *shop) showProduct(w http.ResponseWriter, r *http.Request, id int) {
	name, err := s.store.findProduct(r.Context(), id)
	if errors.Is(err, sql.ErrNoRows) {
		http.NotFound(w, r)
		return
	}
	writeResult(w, name, err, http.StatusInternalServerError)
}

func (s *shop) showStock(w http.ResponseWriter, r *http.Request, id int) {
	stock, err := s.inventory.getStock(r.Context(), id)
	if status.Code(err) == codes.NotFound {
		http.NotFound(w, r)
		return
	}
	writeResult(w, stock, err, http.StatusBadGateway)
}

// showQuote writes nothing to a user who has hung up.
func (s *shop) showQuote(w http.ResponseWriter, r *http.Request, id int) {
	err := s.payments.getRate(r.Context(), id)
	if r.Context().Err() == nil {
		writeResult(w, order{id}, err, http.StatusServiceUnavailable)
	}
}

func (s *shop) listOrders(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		http.Error(w, "sign in first", http.StatusUnauthorized)
		return
	}
	names, err := s.store.listOrders(r.Context())
	writeResult(w, names, err, http.StatusInternalServerError)
}

func (s *shop) checkOut(w http.ResponseWriter, r *http.Request, body order) {
	ctx := r.Context()
	if os.Getenv("TAG_OPERATIONS") != "" {
		id, deadline := "order-"+strconv.Itoa(body.ID), time.Now().Add(30*time.Second)
		trace.SpanFromContext(ctx).SetAttributes(attribute.String("operation.id", id), attribute.Int64("operation.deadline", deadline.UnixMilli()))
	}
	switch takeFault("checkout", body.ID) {
	case "500":
		writeResult(w, body, errors.New("the basket cannot be priced"), http.StatusInternalServerError)
		return
	case "slow":
		time.Sleep(slowCall)
	}
	err := s.inventory.reserve(ctx, body.ID%productCount)
	if err == nil {
		err = s.payments.charge(ctx, body.ID)
	}
	if err == nil {
		err = s.store.saveOrder(ctx, body.ID)
	}
	writeResult(w, body, err, http.StatusInternalServerError)
}

// refund finishes its call even if the user hangs up, because a refund must not be left half done.
func (s *shop) refund(w http.ResponseWriter, r *http.Request, body order) {
	writeResult(w, body, s.payments.post(context.WithoutCancel(r.Context()), "/refunds", body.ID), http.StatusBadGateway)
}

func (s *shop) makeInvoice(w http.ResponseWriter, r *http.Request, body order) {
	writeResult(w, body, s.payments.makeInvoice(r.Context(), body.ID), http.StatusBadGateway)
}

func (s *shop) signUp(w http.ResponseWriter, r *http.Request, body order) {
	err := s.store.addCustomer(r.Context(), body.ID)
	if isDuplicateKey(err) {
		http.Error(w, "this customer exists", http.StatusConflict)
		return
	}
	writeResult(w, body, err, http.StatusInternalServerError)
}

// recordView answers at once, and makes its call afterwards.
func (s *shop) recordView(w http.ResponseWriter, r *http.Request, body order) {
	ctx := context.WithoutCancel(r.Context())
	s.background.Go(func() { logFailure(s.payments.post(ctx, "/risk-signals", body.ID)) })
	w.WriteHeader(http.StatusAccepted)
}
